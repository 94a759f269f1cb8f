//! A bare MCP client, for what the real ones cannot be made to do.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use super::{Value, json};

pub struct Client {
    pub server: Child,
    replies: Lines<BufReader<ChildStdout>>,
    pub last_id: u32,
}

impl Client {
    pub fn of(mut server: Command) -> Self {
        let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut client = Self { server, replies, last_id: 0 };
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(client.ask("initialize", hello)["result"]["serverInfo"]["name"], "foreman");
        client.notify("notifications/initialized", json!({}));
        client
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        let message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        self.send(message);
    }

    /// Returns the next message, which may be news of progress.
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        serde_json::from_str(&self.replies.next().unwrap().unwrap()).unwrap()
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    fn send(&self, message: Value) {
        self.server.stdin.as_ref().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }
}
