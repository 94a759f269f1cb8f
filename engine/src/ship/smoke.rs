//! Trying the product's addresses after a story has shipped.

use std::time::Duration;

use foreman_config::Smoke;

use crate::error::Result;
use crate::http;

/// One lost request is no reason to halt the night's work.
const TRIES: u32 = 3;
const BETWEEN_TRIES: Duration = Duration::from_secs(1);

/// A line for each address that never answered with success.
pub(super) async fn failures(smoke: &Smoke) -> Result<Vec<String>> {
    let mut failures = Vec::new();
    for url in &smoke.urls {
        let url = if url.contains("://") { url.to_string() } else { format!("https://{url}") };
        for tries in 1..=TRIES {
            let Some(failure) = try_once(url.clone()).await? else { break };
            if tries < TRIES {
                tokio::time::sleep(BETWEEN_TRIES).await;
            } else {
                failures.push(format!("{url}: {failure}"));
            }
        }
    }
    Ok(failures)
}

async fn try_once(url: String) -> Result<Option<String>> {
    http::request(move |agent| match agent.get(url).call() {
        Ok(answer) => (!answer.status().is_success()).then(|| format!("HTTP {}", answer.status())),
        Err(error) => Some(error.to_string()),
    })
    .await
}
