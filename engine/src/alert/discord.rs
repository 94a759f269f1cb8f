//! Discord, by webhook.

use serde_json::json;

use super::wire::{Setback, post, shortened};

const MOST_CHARACTERS: usize = 2000;
/// No previews of the links in a log.
const SUPPRESS_EMBEDS: u32 = 1 << 2;

pub(super) async fn send(url: &str, text: &str) -> Result<(), Setback> {
    // Without `wait`, a lost message gives no error.
    let url = format!("{url}{}wait=true", if url.contains('?') { '&' } else { '?' });
    // Otherwise `[words](address)` would hide a link behind its words.
    let content = shortened(&text.replace("](", "]\u{200b}("), MOST_CHARACTERS, char::len_utf16);
    let body = json!({"content": content, "allowed_mentions": {"parse": []}, "flags": SUPPRESS_EMBEDS});
    post(url, None, body).await.map(drop)
}
