//! A loopback stand-in for the Messages API, so that the real Claude Code runs with no sign-in.
//!
//! A script maps each request to a reply. Every request is kept, for tests to assert on.

mod reply;
mod request;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex, PoisonError};

use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, Uri};
use axum::{Json, Router};
use serde_json::Value;
use tokio::sync::oneshot;

pub use reply::Reply;
pub use request::Request;

pub struct ScriptedModel {
    url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    /// Dropping this ends the server.
    _alive: oneshot::Sender<()>,
}

impl ScriptedModel {
    /// Serves on a free port. The script may block, to keep an agent waiting.
    pub fn start(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let url = format!("http://{}", listener.local_addr()?);
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (script, seen) = (Arc::new(script), requests.clone());
        let answer = async move |uri: Uri, headers: HeaderMap, Json(body): Json<Value>| {
            let request = Request::new(uri.path(), &headers, body);
            let model = request.model().to_owned();
            let serial = {
                let mut seen = seen.lock().unwrap_or_else(PoisonError::into_inner);
                seen.push(request.clone());
                seen.len()
            };
            let reply = tokio::task::spawn_blocking(move || script(&request)).await;
            reply.unwrap_or_else(|_| Reply::error(400)).into_response(&model, serial)
        };
        let app = Router::new().fallback(answer).layer(DefaultBodyLimit::disable());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _inside = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        let (_alive, dropped) = oneshot::channel();
        std::thread::spawn(move || {
            runtime.spawn(axum::serve(listener, app).into_future());
            let _ = runtime.block_on(dropped);
            runtime.shutdown_background();
        });
        Ok(Self { url, requests, _alive })
    }

    /// The variables that point Claude Code here and keep it off the network.
    pub fn env(&self) -> [(&'static str, &str); 3] {
        [
            ("ANTHROPIC_BASE_URL", &self.url),
            ("ANTHROPIC_API_KEY", "scripted-model-dummy-key"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ]
    }

    pub fn request_count(&self) -> usize {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner).len()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
