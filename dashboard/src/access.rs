//! Who may see the page, and who may change things through it.
//!
//! The token in the printed address allows both. It is exchanged for a cookie, so that the page's files
//! load. A browser sends that cookie to every port of this machine, so it is another secret, and only reads.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use constant_time_eq::constant_time_eq;
use uuid::Uuid;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

const ALWAYS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
];

pub struct Access {
    port: u16,
    /// As `name=secret`, as is the next.
    token: String,
    cookie: String,
}

enum Key {
    Token,
    Cookie,
}

impl Access {
    pub fn new(port: u16) -> Self {
        let secret = || Uuid::new_v4().simple();
        Self { port, token: format!("token={}", secret()), cookie: format!("foreman-{port}={}", secret()) }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?{}", self.port, self.token)
    }

    fn admit(&self, request: &Request) -> Result<Key, (StatusCode, &'static str)> {
        let header = |name| text_of(request.headers(), name);
        // Any other name may be a web site's own, pointed at this machine.
        let host = header("host").unwrap_or_default();
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        if !["127.0.0.1", "localhost"].contains(&name) || port != self.port.to_string() {
            return Err((
                StatusCode::FORBIDDEN,
                "The dashboard answers only at the address that it printed.",
            ));
        }
        if header("origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
            return Err((StatusCode::FORBIDDEN, "The dashboard answers no other site."));
        }
        if lists(request.uri().query(), '&', &self.token) {
            return Ok(Key::Token);
        }
        let is_own = header("sec-fetch-site").is_none_or(|site| ["same-origin", "none"].contains(&site));
        if is_own && request.method().is_safe() && lists(header("cookie"), ';', &self.cookie) {
            return Ok(Key::Cookie);
        }
        Err((
            StatusCode::UNAUTHORIZED,
            "This needs the token. Open the whole address that `foreman dashboard` printed.",
        ))
    }
}

/// A header that is not text is there, and matches nothing.
fn text_of<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| std::str::from_utf8(value.as_bytes()).unwrap_or_default())
}

fn lists(list: Option<&str>, separator: char, secret: &str) -> bool {
    list.unwrap_or_default()
        .split(separator)
        .any(|item| constant_time_eq(item.trim().as_bytes(), secret.as_bytes()))
}

pub async fn check(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let response = match access.admit(&request) {
        Ok(Key::Token) => {
            let cookie = format!("{}; Path=/; HttpOnly; SameSite=Strict", access.cookie);
            ([(header::SET_COOKIE, cookie)], next.run(request).await).into_response()
        }
        Ok(Key::Cookie) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    (ALWAYS.map(|(name, value)| (name, HeaderValue::from_static(value))), response).into_response()
}
