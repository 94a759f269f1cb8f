//! Telling the client how a long call is going.

use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::{Mutex, mpsc};

/// A silent call is dropped after a while, so a long one repeats its last progress this often.
const HEARTBEAT: Duration = Duration::from_secs(20);

pub struct Progress<'a> {
    context: &'a RequestContext<RoleServer>,
    sender: mpsc::UnboundedSender<String>,
    messages: Mutex<mpsc::UnboundedReceiver<String>>,
}

impl<'a> Progress<'a> {
    pub fn of(context: &'a RequestContext<RoleServer>) -> Self {
        let (sender, messages) = mpsc::unbounded_channel();
        Self { context, sender, messages: Mutex::new(messages) }
    }

    pub fn tell(&self, what: &str) {
        let _ = self.sender.send(what.into());
    }

    /// Passes on what is told until `work` is done, if the client has asked for that.
    pub async fn during<T>(&self, work: impl Future<Output = T>) -> T {
        let Some(token) = self.context.meta.get_progress_token() else { return work.await };
        let report = async {
            let (mut messages, mut latest, mut count) =
                (self.messages.lock().await, String::from("starting"), 0.0);
            loop {
                if let Ok(Some(message)) = tokio::time::timeout(HEARTBEAT, messages.recv()).await {
                    latest = message;
                }
                count += 1.0;
                let progress = ProgressNotificationParam::new(token.clone(), count).with_message(&latest);
                // A client that has gone cancels the call too.
                let _ = self.context.peer.notify_progress(progress).await;
            }
        };
        tokio::select! {
            result = work => result,
            never = report => never,
        }
    }
}
