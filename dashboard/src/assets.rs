//! The page's files, which are part of the program.

use std::path::Path;

use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use rust_embed::Embed;

#[derive(Embed)]
#[folder = "web"]
struct Web;

pub async fn serve(uri: Uri) -> Response {
    let path =
        Some(uri.path().trim_start_matches('/')).filter(|path| !path.is_empty()).unwrap_or("index.html");
    let Some(file) = Web::get(path) else {
        return (StatusCode::NOT_FOUND, "there is no such page").into_response();
    };
    let media_type = match Path::new(path).extension().and_then(|extension| extension.to_str()) {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    ([(header::CONTENT_TYPE, media_type)], file.data).into_response()
}
