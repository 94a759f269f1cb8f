//! `fixtures/` holds the real tools' output on tiny projects, with the paths made neutral.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::digest::DIGEST_BYTES;
use super::{Digester, Reading, plain};

/// Fixtures, and what their digests must show.
#[rustfmt::skip]
const FAILURES: &[(&str, &[&str])] = &[
    ("cargo-fail", &["'adds'", "src/lib.rs:5:5", "wrong total", "right: 3", "1 passed; 1 failed"]),
    ("cargo-build-colour", &["mismatched types", "src/lib.rs:3:5", "expected `u8`"]),
    ("clippy-fail", &["length comparison to zero", "src/lib.rs:2:5"]),
    ("nextest-colour", &["'adds'", "src/lib.rs:5:5", "wrong total"]),
    ("pytest-fail pytest-colour", &["test_adds", "test_sum.py:4", "E       assert (1 + 1) == 3", "1 failed"]),
    ("pytest-import pytest-import-named", &["test_import.py:1", "No module named 'gone'"]),
    ("unittest-fail", &["test_adds", "test_unit.py\", line 4", "2 != 3"]),
    ("unittest-import unittest-discover-import", &["test_import.py\", line 1", "No module named 'gone'"]),
    ("node20-fail node20-spec-colour node22-fail node24-fail node26-fail", &["adds numbers", "sum.test.js:4:10", "2 !== 3"]),
    ("node20-import node24-import node26-import node-script-import", &["import.test.js", "Cannot find module './gone'"]),
    ("vitest-fail vitest-colour", &["adds numbers", "sum.test.mjs:4:17", "expected 2 to be 3", "1 failed"]),
    ("vitest-import", &["import.test.mjs:1:30", "Cannot find module './gone.mjs'"]),
    ("jest-fail jest-colour", &["adds numbers", "sum.test.js:3:17", "Expected: 3", "Received: 2", "1 failed"]),
    ("jest-import", &["import.test.js:1:1", "Cannot find module './gone'"]),
    ("mocha-fail", &["adds numbers", "sum.js:2:32", "2 !== 3"]),
    ("mocha-import", &["import.js", "Cannot find module './gone'"]),
    ("go-fail", &["TestAdds", "sum_test.go:4: got 2, want 3"]),
    ("go-verbose", &["TestAdds", "sum_test.go:4: got 2, want 3", "index out of range", "sum_test.go:6"]),
    ("go-build", &["a_test.go:3:28: undefined: gone"]),
    ("tsc-fail tsc-colour", &["t/sum.ts", "TS2322: Type 'string' is not assignable"]),
    ("eslint-fail", &["t/lint.js", "1:7", "no-unused-vars"]),
];
const PASSES: &str = "cargo-pass nextest-pass pytest-pass node20-pass node22-pass node24-pass node26-pass \
    node22-suite-named-as-file vitest-pass jest-pass go-pass";
const EMPTY_RUNS: &str = "cargo-filter cargo-ignored nextest-filter pytest-filter pytest-skipped \
    unittest-filter unittest-skipped node20-filter node20-empty node20-spec-empty node22-filter node24-filter \
    node26-filter node26-empty vitest-filter vitest-empty jest-filter jest-empty jest-allowed-empty mocha-filter go-filter go-skipped \
    go-cover go-json";
const NOT_STARTED: &str = "bash-missing bash-path-missing sh-missing npm-script-missing cargo-missing \
    cargo-no-command cargo-no-package python-missing python-no-module unittest-missing node20-missing \
    node22-no-loader node26-missing node-script-missing go-missing go-missing-file";
const EMPTY_AND_NOT_STARTED: &str = "pytest-missing pytest-no-name vitest-missing jest-missing mocha-missing";

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/src/output/fixtures/{name}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn read_in_chunks(output: &[u8], size: usize) -> Reading {
    let mut digester = Digester::default();
    output.chunks(size).for_each(|chunk| digester.feed(chunk));
    let reading = digester.finish();
    assert!(reading.digest.len() <= DIGEST_BYTES);
    assert_eq!(plain(&reading.digest), reading.digest);
    reading
}

fn read(output: &str) -> Reading {
    read_in_chunks(output.as_bytes(), 4093)
}

/// Five lines a round, most of which speak of errors.
fn noise(rounds: usize) -> String {
    let round = |n| {
        format!(
            "test parser::fails_on_error_{n} ... ok\n  ✓ reports failure {n} (1 ms)\n\
             12:00:01 ERROR request {n} failed: connection refused\nError: retry {n}\nserved page {n}\n"
        )
    };
    (0..rounds).map(round).collect()
}

fn buried(output: &str) -> String {
    format!("{0}{output}{0}the last line\n", noise(700))
}

fn assert_shows(digest: &str, parts: &[&str]) {
    for part in parts {
        assert!(digest.contains(part), "{part:?} is not in:\n{digest}");
    }
}

fn verdict(output: &str) -> (bool, bool) {
    let reading = read(output);
    (reading.no_test_ran, reading.could_not_start)
}

#[test]
fn each_tools_failure_is_shown_however_it_is_buried() {
    for (names, parts) in FAILURES {
        for output in names.split(' ').map(fixture) {
            assert_shows(&read(&output).digest, parts);
            let digest = read(&buried(&output)).digest;
            assert_shows(&digest, parts);
            assert!(digest.ends_with("the last line"));
            for frame in ["node:internal", "node_modules", "/rustc/", "src/testing", "lib/python"] {
                assert!(!digest.contains(frame), "{frame:?} is in:\n{digest}");
            }
        }
    }
}

#[test]
fn empty_runs_and_missing_runners_are_told_from_passes_and_failures() {
    let ran = FAILURES.iter().map(|failure| failure.0).chain([PASSES]).map(|names| (names, (false, false)));
    let others =
        [(EMPTY_RUNS, (true, false)), (NOT_STARTED, (false, true)), (EMPTY_AND_NOT_STARTED, (true, true))];
    for (names, expected) in ran.chain(others) {
        for name in names.split(' ') {
            assert_eq!(verdict(&fixture(name)), expected, "{name}");
            assert_eq!(verdict(&buried(&fixture(name))), expected, "{name}, buried");
        }
    }
}

#[test]
fn one_real_test_outweighs_any_empty_run() {
    for pass in PASSES.split(' ').map(fixture) {
        for empty in EMPTY_RUNS.split(' ').map(fixture) {
            assert!(!read(&format!("{pass}{empty}")).no_test_ran, "{pass}{empty}");
            assert!(!read(&format!("{empty}{pass}")).no_test_ran, "{empty}{pass}");
        }
    }
}

#[test]
fn a_missing_command_that_a_test_logs_is_not_a_missing_runner() {
    let missing = fixture("sh-missing");
    assert!(!read(&(missing.clone() + &fixture("jest-pass"))).could_not_start);
    assert!(!read(&(fixture("jest-fail") + &missing)).could_not_start);
    assert!(read(&(fixture("jest-pass") + &missing)).could_not_start, "the second of two runners");
}

#[test]
fn java_builds_are_read() {
    let maven = "[ERROR] adds(SumTest)  Time elapsed: 0.01 s  <<< FAILURE!\n\
        java.lang.AssertionError: expected:<3> but was:<2>\n\tat org.junit.Assert.fail(Assert.java:89)\n\
        \tat SumTest.adds(SumTest.java:7)\n";
    assert_shows(&read(&buried(maven)).digest, &["adds(SumTest)", "but was:<2>", "SumTest.java:7"]);
    let gradle = "SumTest > adds() FAILED\n    org.opentest4j.AssertionFailedError at SumTest.java:7\n";
    assert_shows(&read(&buried(gradle)).digest, &["adds()", "SumTest.java:7"]);
    for (output, empty) in [
        ("[WARNING] Tests run: 2, Failures: 0, Errors: 0, Skipped: 2\n", true),
        ("[INFO] No tests to run.\n[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 1\n", false),
        ("> Task :test NO-SOURCE\n", true),
        ("> Task :api:test NO-SOURCE\n> Task :core:test\n", false),
    ] {
        assert_eq!(verdict(output), (empty, false), "{output}");
    }
}

#[test]
fn an_unknown_tools_failure_is_found_among_repeated_errors() {
    let output = buried("checking links\nlink check failed for docs/a.md\n  404 on /gone\n");
    assert_shows(&read(&output).digest, &["link check failed for docs/a.md", "404 on /gone"]);
    assert_eq!(verdict(&output), (false, false));
}

#[test]
fn the_first_of_many_failures_is_explained_and_the_summary_kept() {
    let names: String = (0..500).map(|n| format!("test case_{n} ... FAILED\n")).collect();
    let details: String =
        (0..500).map(|n| format!("thread 'case_{n}' panicked at src/a.rs:{n}:1:\nwrong {n}\n")).collect();
    let digest =
        read(&buried(&format!("{names}{details}test result: FAILED. 0 passed; 500 failed\n"))).digest;
    assert_shows(&digest, &["src/a.rs:0:1:\nwrong 0\n", "src/a.rs:9:1:\nwrong 9\n", "500 failed"]);
}

#[test]
fn panics_that_passing_tests_repeat_leave_room_for_the_real_failure() {
    let caught: String =
        (0..500).map(|n| format!("thread 'worker-{n}' panicked at src/pool.rs:3:1:\nstop\n")).collect();
    assert_shows(
        &read(&buried(&(caught + &fixture("cargo-fail")))).digest,
        &["src/lib.rs:5:5", "wrong total"],
    );
}

#[test]
fn a_long_diff_does_not_hide_the_location() {
    let diff = "    -   \"key\": 1,\n".repeat(90);
    let output = buried(&format!("  ● compares\n\n{diff}      at Object.toEqual (a.test.js:9:3)\n"));
    assert_shows(&read(&output).digest, &["● compares", "a.test.js:9:3"]);
}

#[test]
fn a_failure_is_read_across_the_edge_of_a_block() {
    let failure = fixture("clippy-fail");
    for edge in [88 << 10, 96 << 10] {
        for padding in (edge - failure.len()..edge).step_by(23) {
            let output = format!("{}{failure}{}", "\n".repeat(padding), "fine\n".repeat(4000));
            assert_shows(&read(&output).digest, &["length comparison to zero", "src/lib.rs:2:5"]);
        }
    }
}

#[test]
fn short_output_is_given_whole_and_clean() {
    let output = b"\x1b[32mone\x1b[0m\r\n\n 10%\r 50%\r100%\r\x1b[K\n\tcaf\xe9\x07 \xc3\xa9\n";
    assert_eq!(read_in_chunks(output, 1).digest, "one\n\n100%\n\tcaf\u{fffd} é");
    assert_eq!(read(""), Reading { digest: String::new(), no_test_ran: false, could_not_start: false });
}

#[test]
fn an_endless_line_keeps_its_ends() {
    let digest = read(&format!("start{}end\n{}", "é".repeat(1 << 20), fixture("go-fail"))).digest;
    assert_shows(&digest, &["starté", "éend", "got 2, want 3"]);
    assert_eq!(read(&format!("{}done\n", "working\r".repeat(100_000))).digest, "done");
}

#[test]
fn plain_text_cannot_drive_a_terminal() {
    assert_eq!(plain("\x1b[2Ja\x1b]0;title\x07\tb\r\n\x08\u{9b}\x7fé"), "a\tb\né");
    assert_eq!(plain("a\x1b]never ends\nb\n"), "a\nb\n");
}

fn any_output() -> impl Strategy<Value = Vec<u8>> {
    let names: Vec<&str> = FAILURES.iter().flat_map(|failure| failure.0.split(' ')).collect();
    let piece = prop_oneof![
        prop::collection::vec(any::<u8>(), 0..300),
        prop::sample::select(names).prop_map(|name| fixture(name).into_bytes()),
        (
            prop::sample::select(vec!["\n", "\r", "é", "\x1b]", "\x1b[", "\x1bPœ", "error: ✖\n"]),
            0..9000_usize
        )
            .prop_map(|(text, times)| text.repeat(times).into_bytes()),
    ];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_output_reads_the_same_however_it_is_split(output in any_output(), size in 1..5000_usize) {
        prop_assert_eq!(read_in_chunks(&output, size), read_in_chunks(&output, usize::MAX));
    }
}
