//! The dashboard's server: the page in `web/`, and the engine's board as JSON, on the loopback address.

mod access;
mod api;
mod assets;

use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;

use axum::middleware;
use axum::routing::get;
use axum::serve::ListenerExt;
use foreman_engine::board::Board;
use foreman_engine::{Error, Result};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::access::Access;

pub struct Server {
    listener: TcpListener,
    access: Arc<Access>,
    board: Arc<Board>,
}

impl Server {
    /// With no `port`, it takes a free one.
    pub async fn open(cwd: &Path, port: Option<u16>, cancel: &CancellationToken) -> Result<Self> {
        let (board, port) = (Board::open(cwd, cancel).await?, port.unwrap_or(0));
        let refused = |error| {
            Error::Usage(format!("cannot listen on port {port}: {error}; choose another with --port"))
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(refused)?;
        let access = Arc::new(Access::new(listener.local_addr().map_err(refused)?.port()));
        Ok(Self { listener, access, board })
    }

    /// It holds the token.
    pub fn url(&self) -> String {
        self.access.url()
    }

    pub async fn serve(self) -> Result<()> {
        let app = api::routes(self.board).fallback(get(assets::serve));
        let app = app.layer(middleware::from_fn_with_state(self.access, access::check));
        // News of a change is a few bytes, and must not wait for more.
        let listener = self.listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        axum::serve(listener, app)
            .await
            .map_err(|error| Error::Failed(format!("the dashboard failed: {error}")))
    }
}
