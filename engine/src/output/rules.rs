//! What each tool's lines mean. Every pattern starts at a line's start, and the first that matches wins.

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use regex_automata::util::syntax;

/// How surely a line shows the failure. The digest is filled in this order.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rank {
    /// A tool's own account of a failure.
    Detail,
    /// A failing test's name alone. Long lists of these come before the details, and must not crowd them out.
    Name,
    /// Shaped like a failure, but a passing test may have logged it.
    Likely,
    /// Merely says "error" or "fail".
    Hint,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    /// A failure, with how many lines before and after it explain it.
    Failure(Rank, usize, usize),
    /// A passing test or the like: not shown whatever it says, and the end of a neighbouring failure's text.
    Routine,
    /// A summary in which a test ran.
    Ran,
    /// A summary in which none did.
    NoneRan,
    /// A summary whose groups are the total and, optionally, how many of those were skipped.
    Counted,
    /// A summary that counts test files that failed, which includes those that hold no test.
    FailedFiles,
    EmptyFile,
    /// Node reports a file in which no test ran as one passing test.
    NodeFile,
    NodePasses,
    GoPass,
    GoSkip,
    /// Go says "ok" of a package even when its tests were all skipped.
    GoPackage,
    /// Something is missing: the runner, unless tests go on to run or fail.
    Missing,
    /// The runner found no file to run.
    NoTestFiles,
    /// The runner or its test file is missing, though it is reported as a failing test.
    MissingAsFailure,
}

use Meaning::*;
use Rank::*;

#[rustfmt::skip]
pub(super) const RULES: &[(Meaning, &str)] = &[
    // cargo and nextest
    (NoneRan, r"test result: ok\. 0 passed; 0 failed; \d+ ignored; 0 measured| +Summary \[.*\] 0 tests run"),
    (Ran, r"test result: \w+\. \d+ passed| +Summary \[.*\] [\d/]+ tests? run"),
    (Missing, r"error: (?:no (?:test|bin|example|bench) target named|no such (?:sub)?command|could not find `Cargo\.toml`)"),
    (Missing, r"error: (?:package ID specification .* did not match|manifest path .* does not exist)"),
    (Failure(Detail, 0, 12), r"error\[E\d+\]|error: .*\n +--> "),
    (Failure(Detail, 0, 8), r" *thread '.* (?:panicked at|has overflowed its stack)"),
    (Failure(Detail, 0, 2), r" *---- .* stdout ----\n(?:Error: |note: test did not panic)"),
    (Failure(Name, 0, 0), r"test .* \.\.\. FAILED| +(?:FAIL|TIMEOUT|SIG[A-Z]+) \[ *\d|error: could not compile"),
    // pytest
    (Ran, r"(?:=+ )?(?:\d+ \w+, )*\d+ (?:passed|failed|xfailed|xpassed|errors?)(?:, \d+ [a-z ]+)* in [\d.]+ ?s"),
    (NoneRan, r"(?:=+ )?(?:no tests ran|=+ \d+ warnings?|\d+ (?:skipped|deselected)(?:, \d+ \w+)*) in [\d.]+ ?s"),
    (Missing, r"ERROR: (?:file or directory )?not found: |\S*pytest\S*: error: unrecognized arguments"),
    (Failure(Detail, 0, 1), r"___+ .*\w.* ___+$|_+ \S*[tT]est\S* _+$"),
    (Failure(Detail, 1, 9), r"(?:>   |    |\S+: in ).*\nE   "),
    (Failure(Name, 0, 0), r"(?:FAILED|ERROR) \S+\.py(?:::|$| - )"),
    // unittest and Python
    (Counted, r"Ran (\d+) tests? in .*(?:\n\nOK \(skipped=(\d+)\))?"),
    (Missing, r"\S*python[\d.]*: (?:No module named|can't open file|Error while finding module)"),
    (MissingAsFailure, r" +module = __import__\(module_name\)\n(?: +\^+\n)?ModuleNotFoundError"),
    (MissingAsFailure, r"ModuleNotFoundError: No module named 'pytest'"),
    (Failure(Detail, 0, 14), r"(?:FAIL|ERROR): \w+ \([\w.]+\)"),
    // node --test, in TAP and spec form
    (NodePasses, r"(?:#|ℹ) pass +(\d+)$"),
    (Ran, r"(?:#|ℹ) (?:fail|cancelled) +[1-9]\d*$"),
    (NodeFile, r"(?:ok \d+ -|✔) (?:/.*|\S*(?:/|test|spec)\S*)\.[cm]?[jt]sx?(?: \([\d.]+ms\))?$"),
    (Missing, r"Could not find '.*'$|  requireStack: \[\]|node: bad option"),
    (MissingAsFailure, r"(?:# )?Error.*: Cannot find package (?:'vitest'|'.*' imported from .*/$)"),
    (Routine, r" *not ok .* # TODO|(?:#|ℹ) fail 0| *# Subtest: |✖ failing tests"),
    (Failure(Name, 0, 0), r" *not ok .*\n +---\n.*\n +type: 'suite'"),
    (Failure(Detail, 0, 18), r" *not ok \d|test at .*:\d+$"),
    (Failure(Detail, 0, 3), r"(?:# )?Error.*: Cannot find module '\."),
    // jest and vitest
    (Ran, r"(?:Tests:| +Tests ) .*[1-9]\d* (?:passed|failed|expected fail)"),
    (NoneRan, r"Tests: +(?:\d+ \w+, )*\d+ total| +Tests  (?:no tests|\d+ (?:skipped|todo))|No test(?:s| files) found, exiting with code 0"),
    (FailedFiles, r"(?:Test Suites:| Test Files ) (\d+) failed"),
    (EmptyFile, r" +Your test suite must contain at least one test|Error: No test (?:suite )?found in "),
    (NoTestFiles, r"(?:Error: )?No test(?:s| files) found"),
    (Routine, r" *● Console$"),
    (Failure(Detail, 1, 16), r" *● \S"),
    (Failure(Detail, 0, 14), r" FAIL  .*(?: > | \[ )|(?:⎯)+ (?:Unhandled Rejection|Uncaught Exception|Startup Error)"),
    // mocha
    (Counted, r"  (\d+) (?:passing \(|failing$)"),
    (Failure(Detail, 0, 14), r"  \d+\) .*\n(?: +.*\n)? +.*:$| Exception during run"),
    // go
    (NoneRan, r"(?:ok  |\?   )\t.*\[no test(?:s to run| files)\]|\t\S+\t\tcoverage: 0\.0%"),
    (NoneRan, r#"\{"Time".*\[no test(?:s to run| files)\]"#),
    (GoPackage, r"ok  \t\S+\t"),
    (GoPass, r#" *--- PASS: |Benchmark\S+[ \t]+\d+\t|\{"Time".*"Action":"(?:pass|fail)".*"Test":"#),
    (GoSkip, r" *--- SKIP: "),
    (Ran, r"FAIL\t\S+\t\d"),
    (Missing, r"stat .*: (?:directory not found|no such file)|package \S+ is not in (?:std|GOROOT)|no Go files in |go: (?:cannot find main module|go\.mod file not found)"),
    (Failure(Detail, 6, 8), r" *--- FAIL: "),
    (Failure(Detail, 0, 10), r"panic: |fatal error: |WARNING: DATA RACE"),
    (Failure(Detail, 0, 1), r"(?:vet: )?\S+\.go:\d+:\d+: "),
    // maven and gradle
    (Counted, r"(?:\[\w+\] )?Tests run: (\d+), Failures: \d+, Errors: \d+, Skipped: (\d+)$"),
    (Counted, r"(\d+) tests? completed, (?:\d+ failed, )?(?:(\d+) skipped)?"),
    (NoneRan, r"\[INFO\] (?:No tests to run|Tests are skipped)|> Task \S*:test (?:NO-SOURCE|SKIPPED)"),
    (NoneRan, r"(?:\[ERROR\]| *>) .*No tests (?:were executed|matching pattern|found for given includes)"),
    (Ran, r"> Task \S*:test(?: UP-TO-DATE| FROM-CACHE)?$"),
    (Failure(Detail, 0, 4), r".* <<< (?:FAILURE|ERROR)!$|\[ERROR\] \S+:\[\d+,\d+\]|\S+ > .* FAILED$"),
    // tsc, eslint and compilers
    (Failure(Detail, 0, 2), r"(?:\S.*(?:\):| -) )?error TS\d+: |\S+:\d+(?::\d+)?: (?:fatal )?error"),
    (Failure(Detail, 0, 0), r"/.*\.\w+\n +\d+:\d+ +(?:error|warning) | +\d+:\d+ +error  "),
    // shells and package managers
    (Missing, r"(?:\S*sh|\S*env|make\S*): .*: (?:(?:command )?not found|No such file or directory|Permission denied)$"),
    (Missing, r"\S+: line \d+: .*: command not found|zsh:.* command not found|\S*sh: \d+: cannot open |make\S*: \*\*\* No rule to make target"),
    (Missing, r"npm (?:error|ERR!) (?:[Mm]issing script|could not determine executable|npx canceled|enoent Could not read package\.json)"),
    (Missing, r#".*ERR_PNPM_NO_SCRIPT|.*Command ".*" not found|error: (?:Failed to spawn|Script not found)"#),
    // any tool
    (Routine, r" *(?:✓|✔|√|ok \d|PASS |=== RUN )|test .* \.\.\. (?:ok|ignored)|.* (?:PASSED|\.\.\. ok$)"),
    (Failure(Name, 0, 0), r" *(?:✕|×|✖) |FAIL \S+\.\w+"),
    (Failure(Likely, 4, 4), r"(?:# )? *[\w.]*(?:Error|Exception)(?: \[\w+\])?: |\S+\.\w+:\d+(?::\d+)?:? .*(?i:error|fail|expected)"),
    (Failure(Likely, 2, 3), r" *(?:FAIL|FATAL|fatal|make\S*: \*\*\*)|.*(?:Segmentation fault|[aA]ssertion.* failed)"),
    (Failure(Hint, 1, 2), r".*\b(?i:error|fail(?:ed|ure)?|fatal|panic|exception)\b"),
];

/// Every line that shows an empty run or a missing runner holds one of these, in some case. Short output
/// with none of them is not worth the milliseconds that compiling the rules takes.
const CUES: &[&str] = &[
    "test",
    "pass",
    "skip",
    "deselected",
    "warning",
    "coverage",
    "no ",
    "not",
    "can't",
    "error",
    "missing",
    "denied",
    "bad option",
];

pub(super) fn may_hold_verdict(output: &str) -> bool {
    let output = output.to_ascii_lowercase();
    CUES.iter().any(|cue| output.contains(cue))
}

/// One automaton for all the rules, so that output is read once, in bulk, however short its lines are.
pub(super) static MATCHER: LazyLock<Regex> = LazyLock::new(|| compile(RULES.iter().map(|rule| rule.1)));

/// Lines that explain nothing: frames in libraries and runtimes, rulers and boilerplate.
pub(super) static CLUTTER: LazyLock<Regex> = LazyLock::new(|| {
    compile([
        r"[ \t]*$| *(?:---+|\.\.\.|===+|\||[\^~]+)$|(?:⎯)+\[",
        r"(?:#? +at | +❯ | +(?:new )?\S+ \(| +async |(?:# )?node:).*(?:node_modules/|node:|<anonymous>\))|(?:# )?node:internal| +node:",
        r" +(?:new Promise|Array\.\w+) \(<anonymous>\)| +(?:duration_ms|failureType|generatedMessage|type): ",
        r" *stack backtrace:| *note: (?:run with `RUST_BACKTRACE|Some details are omitted)| +\d+: +(?:<|core::|std::|__rust|rust_begin)| +at .*/(?:rustc|rustlib|\.cargo)/",
        r#" +File "(?:<frozen|.*/lib/python\d)|\S*/lib/python\d.*: in "#,
        r"(?:created by )?(?:testing|runtime)\.\S+(?:\(| in goroutine)|panic\(|\t.*/src/(?:testing|runtime|reflect)/",
        r"\tat (?:java\.|jdk\.|org\.junit\.|org\.apache\.maven\.|org\.gradle\.)",
    ])
});

/// A line that names a place in a file.
pub(super) static LOCATION: LazyLock<Regex> =
    LazyLock::new(|| compile([r#".*\.[a-z]+(?::\d|\(\d+,|:\[\d|", line \d)"#]));

fn compile<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Regex {
    let patterns: Vec<String> = patterns.into_iter().map(|pattern| format!("^(?:{pattern})")).collect();
    Regex::builder()
        .syntax(syntax::Config::new().multi_line(true).unicode(false).utf8(false))
        // Looking for literals and building eager automata would only add to start-up time.
        .configure(Regex::config().utf8_empty(false).auto_prefilter(false).onepass(false).dfa(false))
        .build_many(&patterns)
        .expect("the built-in patterns are valid")
}
