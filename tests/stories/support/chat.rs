//! A loopback stand-in for Slack and Discord.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use super::{Value, World, wait_until};

pub const SECRET: &str = "T000/B000/a-secret-path";

#[derive(Debug, Clone)]
pub struct Post {
    pub path: String,
    pub headers: String,
    pub body: Value,
    pub status: u16,
}

#[derive(Clone)]
pub struct Chat {
    pub url: String,
    posts: Arc<Mutex<Vec<Post>>>,
}

impl Chat {
    /// `answer` is given the number of earlier requests and the path, and returns the status and the body.
    pub fn start(answer: impl Fn(usize, &str) -> (u16, String) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let chat = Self { url: format!("http://{}", listener.local_addr().unwrap()), posts: Arc::default() };
        let posts = chat.posts.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let mut reader = BufReader::new(&stream);
                let lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let headers = lines.collect::<Vec<_>>().join("\n");
                let lower = headers.to_lowercase();
                let length =
                    lower.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                let mut body = vec![0; length.unwrap_or(0)];
                let (Ok(()), Some(path)) =
                    (reader.read_exact(&mut body), headers.split(' ').nth(1).map(String::from))
                else {
                    continue;
                };
                let earlier = posts.lock().unwrap().len();
                let (status, text) = answer(earlier, &path);
                posts.lock().unwrap().push(Post {
                    path,
                    headers,
                    body: serde_json::from_slice(&body).unwrap_or_default(),
                    status,
                });
                let head = format!(
                    "HTTP/1.1 {status} X\r\nRetry-After: 1\r\nConnection: close\r\nContent-Length: {}",
                    text.len()
                );
                let _ = write!(&stream, "{head}\r\n\r\n{text}");
            }
        });
        chat
    }

    /// A Slack webhook that takes everything, and that this world alerts.
    pub fn hearing(world: &World) -> Self {
        Self::start(|_, _| (200, "ok".into())).alerted_by(world)
    }

    pub fn alerted_by(self, world: &World) -> Self {
        world.set_env("FOREMAN_ALERT_WEBHOOK", &format!("{}/{SECRET}", self.url));
        self
    }

    pub fn posts(&self) -> Vec<Post> {
        self.posts.lock().unwrap().clone()
    }

    /// The texts that were accepted and have this in them.
    pub fn texts(&self, with: &str) -> Vec<String> {
        let text =
            |post: Post| post.body["text"].as_str().or(post.body["content"].as_str()).map(String::from);
        self.posts()
            .into_iter()
            .filter(|post| post.status == 200)
            .filter_map(text)
            .filter(|text| text.contains(with))
            .collect()
    }

    #[track_caller]
    pub fn wait_for(&self, with: &str) -> String {
        wait_until(&format!("an alert says {with:?}"), || !self.texts(with).is_empty());
        self.texts(with).remove(0)
    }
}
