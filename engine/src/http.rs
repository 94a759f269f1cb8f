//! Outgoing HTTP, for alerts and smoke tests.

use std::sync::Arc;
use std::time::Duration;

use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use crate::error::{Error, Result};

const TIME_LIMIT: Duration = Duration::from_secs(15);

/// Runs blocking requests off the runtime's thread. Any status is an answer, and the system's roots are trusted.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but aws-lc adds minutes to each install"
)]
pub async fn request<T: Send + 'static>(send: impl FnOnce(Agent) -> T + Send + 'static) -> Result<T> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = Agent::config_builder().timeout_global(Some(TIME_LIMIT)).http_status_as_error(false);
    let agent = config.tls_config(tls.build()).build().new_agent();
    tokio::task::spawn_blocking(move || send(agent))
        .await
        .map_err(|_| Error::Failed("an HTTP request crashed".into()))
}
