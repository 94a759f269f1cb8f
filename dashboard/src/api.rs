//! The routes under `/api`. `api.d.ts` describes their answers to the page.

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use foreman_config::Model;
use foreman_engine::board::{Board, Change, Show};
use foreman_engine::{Error, Result, report, settings};
use futures_util::stream;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::task::{JoinHandle, spawn, spawn_blocking};

type Shared = State<Arc<Board>>;

/// Each view reads the parts that it has a use for.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Asked {
    id: String,
    page: u32,
    before: Option<i64>,
    show: Show,
    search: String,
    since: Option<String>,
    team: bool,
}

#[derive(Deserialize)]
struct Answer {
    item: String,
    option: String,
    note: Option<String>,
}

#[derive(Deserialize)]
struct Edit {
    key: String,
    /// As it would be typed. `None` resets it.
    value: Option<String>,
    team: bool,
}

pub fn routes(board: Arc<Board>) -> Router {
    let api = Router::new()
        .route("/changes", get(changes))
        .route("/headline", get(async |board: Shared| reply(board.headline())))
        .route("/centre", get(async |board: Shared| reply(board.centre())))
        .route("/feed", get(async |board: Shared, asked: Query<Asked>| reply(board.feed(asked.before))))
        .route("/decisions", get(async |board: Shared, asked: Query<Asked>| reply(board.waiting(asked.page))))
        .route("/stories", get(stories))
        .route("/story", get(story))
        .route("/diff", get(diff))
        .route("/report", get(morning_report))
        .route("/settings", get(list_settings))
        .route("/setting", post(edit_setting))
        .route("/answer", post(answer));
    Router::new().nest("/api", api).with_state(board)
}

/// One message at once, and one whenever the page should look again.
async fn changes(State(board): Shared) -> impl IntoResponse {
    Sse::new(stream::unfold((board, None), async |(board, known)| {
        let version = match known {
            Some(known) => board.changed_since(known).await,
            None => board.version(),
        };
        let news = if known == Some(version) { "tick" } else { "change" };
        Some((Ok::<_, Infallible>(Event::default().data(news)), (board, Some(version))))
    }))
}

async fn stories(board: Shared, asked: Query<Asked>) -> Response {
    reply(board.stories(asked.show, &asked.search, asked.page))
}

async fn story(board: Shared, asked: Query<Asked>) -> Response {
    finished(spawn(async move { board.dossier(&asked.id).await })).await
}

async fn diff(board: Shared, Query(change): Query<Change>, asked: Query<Asked>) -> Response {
    finished(spawn(async move { board.diff(change, asked.page).await })).await
}

async fn morning_report(board: Shared, asked: Query<Asked>) -> Response {
    finished(spawn_blocking(move || report::write(board.root(), asked.since.as_deref()))).await
}

async fn list_settings(board: Shared, asked: Query<Asked>) -> Response {
    let listed = settings::list(board.root(), None, asked.team);
    reply(listed.map(
        |settings| json!({"settings": settings, "models": Model::ALL, "schema": foreman_config::schema()}),
    ))
}

async fn edit_setting(board: Shared, Json(Edit { key, value, team }): Json<Edit>) -> Response {
    let edit = move || match value {
        Some(typed) => settings::set(board.root(), &key, &typed, team),
        None => settings::reset(board.root(), &key, team),
    };
    finished(spawn_blocking(edit)).await
}

async fn answer(board: Shared, Json(Answer { item, option, note }): Json<Answer>) -> Response {
    finished(spawn(async move { board.answer(&item, &option, note).await })).await
}

/// Work in a task of its own goes on to its end even if the browser hangs up.
async fn finished(work: JoinHandle<Result<impl Serialize>>) -> Response {
    reply(work.await.unwrap_or_else(|panic| Err(Error::Failed(panic.to_string()))))
}

fn reply(result: Result<impl Serialize>) -> Response {
    let refusal = |error: Error| match error {
        Error::Usage(cause) => (StatusCode::BAD_REQUEST, cause),
        Error::Busy(cause) => (StatusCode::CONFLICT, cause),
        other => (StatusCode::INTERNAL_SERVER_ERROR, other.to_string()),
    };
    result.map(Json).map_err(refusal).into_response()
}
