//! When each of a story's stages began and ended.

use jiff::Timestamp;
use serde::Serialize;

use crate::models::RanOn;
use crate::pipeline::{Event, State, Tone, result_of};
use crate::store::Logged;

#[derive(Debug, Serialize)]
pub struct Span {
    /// A role, or one of Foreman's own steps.
    pub name: String,
    pub round: Option<u32>,
    pub start: Timestamp,
    /// `None` while it runs.
    pub end: Option<Timestamp>,
    pub tone: Tone,
    pub ran_on: Option<RanOn>,
    /// `None` for Foreman's own steps.
    pub cost_usd: Option<f64>,
}

/// In the order that they began. Foreman's own steps record only their end, so each is taken to
/// have begun at the event before.
pub(super) fn timeline(events: &[Logged], is_being_built: bool) -> Vec<Span> {
    let (mut spans, mut state) = (Vec::<Span>::new(), State::default());
    let mut before = Timestamp::default();
    for Logged { at, event, .. } in events {
        state.apply(event);
        let own_step = |name: &str, round, has_passed| Span {
            name: name.into(),
            round,
            start: before,
            end: Some(*at),
            tone: Tone::of(has_passed),
            ran_on: None,
            cost_usd: None,
        };
        match event {
            Event::BaseChecked { results, .. } => {
                spans.push(own_step("base check", None, results.iter().all(|result| result.passed())));
            }
            Event::GateRan { report } => spans.push(own_step("gate", Some(state.builds()), report.passed())),
            Event::Shipped { .. } => spans.push(own_step("ship", None, true)),
            Event::StageStarted { role, round, .. } => {
                let span = own_step(role, Some(*round), true);
                spans.push(Span { start: *at, end: None, tone: Tone::Busy, cost_usd: Some(0.0), ..span });
            }
            Event::StageEnded { role, usage, ending, .. } => {
                if let Some(span) = running(&mut spans).find(|span| span.name == *role) {
                    (span.end, span.cost_usd) = (Some(*at), Some(usage.cost_usd));
                    span.ran_on = RanOn::of(&state.setup.config, role, usage);
                    span.tone = result_of(role, ending, &state).0;
                }
            }
            Event::FellBack { role, .. } => {
                cut_short(running(&mut spans).filter(|span| span.name == *role), *at)
            }
            Event::Resumed { .. } => cut_short(running(&mut spans), before),
            _ => {}
        }
        before = *at;
    }
    if !is_being_built {
        cut_short(running(&mut spans), before);
    }
    spans
}

fn running(spans: &mut [Span]) -> impl Iterator<Item = &mut Span> {
    spans.iter_mut().filter(|span| span.end.is_none())
}

fn cut_short<'a>(spans: impl Iterator<Item = &'a mut Span>, at: Timestamp) {
    spans.for_each(|span| (span.end, span.tone) = (Some(at), Tone::Warn));
}
