//! A loopback model provider for the real Codex CLI.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};

use crate::support::{Value, World, json};

/// Points the world's Codex at a provider that gives these answers in turn. Returns the requests' bodies.
pub fn serve(world: &World, answers: Vec<String>) -> Receiver<Value> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let config = format!(
        "model_provider = \"mock\"\ncheck_for_update_on_startup = false\nfeatures = {{ plugins = false }}\n\
         analytics = {{ enabled = false }}\n\
         [model_providers.mock]\nname = \"mock\"\nbase_url = \"http://{}\"\nwire_api = \"responses\"\n\
         supports_websockets = false\nrequest_max_retries = 0\nstream_max_retries = 0\n",
        listener.local_addr().unwrap()
    );
    world.write("../codex-home/config.toml", &config);
    let (sender, requests) = channel();
    std::thread::spawn(move || {
        let posts = listener.incoming().flatten().filter_map(|stream| Some((posted(&stream)?, stream)));
        for (answer, (body, mut stream)) in answers.into_iter().zip(posts) {
            sender.send(body).unwrap();
            stream.write_all(answer.as_bytes()).unwrap();
        }
    });
    requests
}

fn posted(stream: &TcpStream) -> Option<Value> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok())?;
    serde_json::from_reader(reader.take(length)).ok()
}

fn response(status: &str, kind: &str, body: &str) -> String {
    format!(
        "HTTP/1.1 {status}\r\ncontent-type: {kind}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}",
        body.len()
    )
}

pub fn message(text: &str) -> String {
    let item = json!({"type": "message", "role": "assistant", "id": "m1", "content": [{"type": "output_text", "text": text}]});
    let usage = json!({"input_tokens": 70, "output_tokens": 7, "total_tokens": 77});
    let events = [
        json!({"type": "response.created", "response": {"id": "r1"}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": "r1", "usage": usage}}),
    ];
    let frames = events.map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()));
    response("200 OK", "text/event-stream", &frames.concat())
}

pub fn usage_limit(resets_at: u64) -> String {
    let error = json!({"error": {"type": "usage_limit_reached", "resets_at": resets_at}});
    response("429 Too Many Requests", "application/json", &error.to_string())
}
