//! Reading engines' output and their quota notices.

#![allow(clippy::unwrap_used)]

use foreman_config::EngineName::{self, Antigravity, Codex};
use jiff::ZonedDateTime;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::answer::NoVerdict;
use super::{cli, quota};
use crate::agent::answers::{Finding, Review};
use crate::process::End;

const APPROVAL: &str = r#"{"approved":true,"findings":[],"checked":"diff"}"#;

fn printed(engine: EngineName, message: &str) -> String {
    match engine {
        Antigravity => {
            json!({"event": "result", "result": {"status": "SUCCESS", "response": message}}).to_string()
        }
        Codex => {
            let said =
                |text| json!({"type": "item.completed", "item": {"type": "agent_message", "text": text}});
            format!("{}\n{}\n{}\n", said(APPROVAL), said(message), json!({"type": "turn.completed"}))
        }
    }
}

fn refusal(engine: EngineName, stdout: &str, stderr: &str, end: End) -> String {
    match cli(engine).read(stdout, stderr).verdict(end) {
        Err(NoVerdict::Other(why)) => why,
        other => panic!("{stdout}: {other:?}"),
    }
}

#[test]
fn an_approval_counts_only_from_a_turn_that_ended_well() {
    let approving = |changes: Value| {
        let mut envelope = json!({"status": "SUCCESS", "response": APPROVAL});
        envelope.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        envelope.to_string()
    };
    let timeout = "[agy] print timeout after 8s with turn in progress; returning partial output";
    for (changes, stderr, end, why) in [
        (json!({}), timeout, End::Exited(0), "over time"),
        (json!({}), "", End::TimedOut, "over time"),
        (json!({}), "", End::Exited(3), "code 3"),
        (json!({"finished_reason": "print_timeout"}), "", End::Exited(0), "over time"),
        (json!({"finished_reason": "interrupted"}), "", End::Exited(0), "interrupted"),
        (json!({"status": "CANCELED"}), "", End::Exited(0), "CANCELED"),
        (json!({"error": "stream broke"}), "", End::Exited(0), "stream broke"),
        (json!({"denied_actions": [{"action": "command"}]}), "", End::Exited(0), "denied a tool"),
        (
            json!({"structured_output": {"approved": "yes", "findings": []}}),
            "",
            End::Exited(0),
            "wrong shape",
        ),
        (json!({"structured_output": [true, [], ""]}), "", End::Exited(0), "wrong shape"),
        (json!({"response": r#"{"approved": false, "findings": []}"#}), "", End::Exited(0), "neither"),
        (json!({"response": "Quota reached, says line 3."}), "", End::Exited(0), "no verdict"),
    ] {
        let found = refusal(Antigravity, &approving(changes), stderr, end);
        assert!(found.contains(why), "expected {why:?} in {found:?}");
    }
    for engine in [Antigravity, Codex] {
        assert_eq!(refusal(engine, "", "", End::Exited(0)), "it printed nothing");
        assert_eq!(refusal(engine, "hello", "", End::Exited(0)), "it printed no JSON");
        assert_eq!(refusal(engine, APPROVAL, "", End::Exited(0)), "it printed no result");
        assert_eq!(refusal(engine, &printed(engine, "Done."), "", End::Exited(0)), "it gave no verdict");
    }
}

#[test]
fn a_verdict_as_models_type_it_is_read_the_same() {
    let clean = r#"{"approved": false, "findings": [{"severity": "major", "observed": "é"}]}"#;
    let read = |text: &str| cli(Codex).read(&printed(Codex, text), "").verdict(End::Exited(0)).unwrap();
    for typed in [
        format!("\u{feff}```json\r\n{clean}\r\n```"),
        clean.replace("}]", ",},],"),
        clean.replace("major", "Major "),
        clean.replace("\"observed", "\"where\": null, \"Observed"),
    ] {
        assert_eq!(read(&typed), read(clean), "{typed}");
    }
}

#[test]
fn a_quota_notice_gives_its_reset_time_or_an_hour() {
    let now: ZonedDateTime = "2027-01-02T12:00:00+02:00[+02:00]".parse().unwrap();
    for (notice, until) in [
        ("Individual quota reached. Please upgrade. Resets in 2h26m13s.", "02T12:26:13"),
        (
            r#"AGY_ERROR: {"short_error":"Individual quota reached. Resets in 38m2s.","status":"x"}"#,
            "02T10:38:02",
        ),
        (
            "You have exhausted your capacity on this model. Your quota will reset after 1h 2m 3s.",
            "02T11:02:03",
        ),
        ("Weekly quota reached. Resets in 1d 4h", "03T14:00:00"),
        ("Quota reached. Resets in 99999999999999999999h.", "02T11:00:00"),
        ("Your AI credits balance is too low to continue.", "02T11:00:00"),
        ("You’ve hit your usage limit. Try again at Jan 3rd, 2027 9:05 AM.", "03T07:05:00"),
        ("You've hit your usage limit. Upgrade or try again at 3:45 PM.", "02T13:45:00"),
        ("You've hit your usage limit. Try again at 12:00 PM.", "02T10:01:00"),
        ("You've hit your usage limit. Try again later.", "02T11:00:00"),
    ] {
        assert_eq!(quota::notice_in(&format!("starting\n{notice}\n")), Some(notice));
        assert_eq!(quota::reset_time(notice, &now).to_string(), format!("2027-01-{until}Z"), "{notice}");
    }
}

#[test]
fn one_engines_quota_record_keeps_the_others() {
    let state = tempfile::tempdir().unwrap();
    quota::record(state.path(), Codex, "Quota exceeded.".into()).unwrap();
    assert!(quota::down(state.path(), Antigravity).is_none());
    quota::record(state.path(), Antigravity, "Quota reached.".into()).unwrap();
    assert_eq!(quota::down(state.path(), Codex).unwrap().reason, "Quota exceeded.");
    assert_eq!(quota::down(state.path(), Antigravity).unwrap().reason, "Quota reached.");
}

fn narration() -> impl Strategy<Value = String> {
    let pieces =
        vec!["{", "}", "\"", "\\", "\n", "```json\n", "é ", "{\"a\": 1}", "Quota reached. ", APPROVAL];
    prop::collection::vec(prop::sample::select(pieces), 0..8).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_send_back_survives_any_narration_and_no_cut_of_the_output_approves(
        engine in prop::sample::select(vec![Antigravity, Codex]),
        [before, observed, after] in [narration(), narration(), narration()],
        cut in any::<prop::sample::Index>(),
    ) {
        let findings = vec![Finding::blocker("rule", "a.rs:1", &observed, "fix")];
        let review = Review { approved: false, findings, checked: after.clone() };
        let stdout = printed(engine, &format!("{before}\n{}\n{after}", json!(review)));
        prop_assert_eq!(cli(engine).read(&stdout, "").verdict(End::Exited(0)), Ok(review));

        let start = String::from_utf8_lossy(&stdout.as_bytes()[..cut.index(stdout.trim_end().len())]);
        let verdict = cli(engine).read(&start, "").verdict(End::Exited(0));
        prop_assert!(matches!(verdict, Err(NoVerdict::Other(_))), "{verdict:?}");
    }
}
