//! How each language writes tests. Patterns other than `prose` and `example` see code whose comments
//! and strings are blanked.

use super::pattern::{Pattern, pattern};

/// Where a test case ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// `it("name", …)`
    Call,
    Braces,
    Indented,
}

pub struct Language {
    pub extensions: &'static [&'static str],
    pub shape: Shape,
    /// Comments, which start with `/` or `#`, and strings.
    pub prose: Pattern,
    /// The group is the name; for a call, the function called.
    pub case: Pattern,
    /// Any function, with its name as the group.
    pub function: Pattern,
    /// The group is the marker.
    pub marker: Pattern,
    /// The group starts the assertion.
    pub assertion: Pattern,
    /// Where tests start in a file that is not a test file.
    pub inline: Option<Pattern>,
    /// The paths that the runner collects, where it goes by name.
    pub collected: Option<Pattern>,
    /// An example in the documentation, as the group, that runs as a test.
    pub example: Option<Pattern>,
}

macro_rules! c_prose {
    ($($more:literal),*) => {
        pattern(concat!($($more, "|",)* r#"//.*|/\*(?s:.*?)(?:\*/|\z)|"(?:[^"\\\n]|\\(?s:.))*"?|'(?:[^'\\\n]|\\.)*'"#))
    };
}

const JAVA_METHOD: &str = r"\b(?:void|static\s+[\w<>\[\].]+|private\s+[\w<>\[\].]+)\s+(\w+)\s*\(";

pub static LANGUAGES: [Language; 6] = [
    Language {
        extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"],
        shape: Shape::Call,
        // A regular expression is told from a division by what comes before it.
        prose: c_prose!(
            r"`(?:[^`\\]|\\(?s:.))*`?",
            r"[(,=:\[!&|?]\s*/(?:[^/*\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.){0,40}\])(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.){0,40}\])*/"
        ),
        case: pattern(concat!(
            r"function\s+\w+|(?:^|[^.\w$])((?:[xf]?it|x?test|x?specify|(?:t\w?|st|s2t|tap|Deno)\.test)",
            r"(?:\.(?:only|skip|todo|each|for|concurrent|sequential|serial|failing|fails|fail|fixme|skipIf|runIf))*)\s*[(`]"
        )),
        function: pattern(
            r"\bfunction\s+(\w+)\s*[(<]|\b(?:const|let)\s+(\w+)\s*=\s*(?:async\s*)?(?:function\b|\([^()]*\)\s*=>|\w+\s*=>)",
        ),
        marker: pattern(concat!(
            r"(?:^|[^.\w$])((?:it|test|describe|suite|context|specify|this|t|st|ctx|tap|testInfo)(?:\.\w+)*?",
            r"\.(?:only|skip|todo|failing|fails|fixme|skipIf|runIf)|test\.fail)\b",
            r"|(?:^|[^.\w$])(x(?:it|test|describe|context|specify)|f(?:it|describe))(?:\.each)?\s*\(\s*['\x22`\[]",
            r"|['\x22`]\s*,\s*\{[^{}]*\bskip\s*:\s*false",
            r"|['\x22`]\s*,\s*\{[^{}]*\b(skip|only|todo)\b[^{}]*\}\s*,\s*(?:async\b|function\b|\([^()]*\)\s*=>|\w+\s*=>)"
        )),
        assertion: pattern(concat!(
            r"(?:^|[^.\w$])((?:t\.)?assert\w*(?:\.\w+)*|expect\w*(?:\.soft|\.poll)?|(?:t\w?|st|s2t|tap)\.",
            r"(?:is|not\w*|ok|true|false|truthy|falsy|equals?|same|deep\w+|strict\w+|throws\w*|rejects|resolves|doesNot\w+",
            r"|like|regex|match\w*|has\w*|type|error|ifError|snapshot)|strictEqual|deepStrictEqual|deepEqual|equal|ok|same)\s*[(<]",
            r"|\.(should)\b"
        )),
        inline: Some(pattern(r"import\.meta\.vitest")),
        collected: Some(pattern(r"[._-](?:test|spec)\.[cm]?[jt]sx?$|(?:^|/)(?:__tests__|test)/")),
        example: None,
    },
    Language {
        extensions: &["py"],
        shape: Shape::Indented,
        prose: pattern(concat!(
            r#"#.*|"""(?s:[^\\]|\\.)*?(?:"""|\z)|'''(?s:[^\\]|\\.)*?(?:'''|\z)"#,
            r#"|"(?:[^"\\\n]|\\(?s:.))*"?|'(?:[^'\\\n]|\\(?s:.))*'?"#
        )),
        case: pattern(r"\b(?:async\s+)?def\s+(test\w*)"),
        function: pattern(r"\b(?:async\s+)?def\s+(\w+)"),
        marker: pattern(concat!(
            r"\b((?:mark|pytest|unittest)\.(?:skip|skipif|skipIf|skipUnless|xfail|importorskip|expectedFailure)|skipTest)\b",
            r"|@(skip|skipIf|skipUnless|skipif|xfail|expectedFailure)\b|\braise\s+(?:\w+\.)?(SkipTest)|\b(__test__\s*=\s*False)"
        )),
        assertion: pattern(
            r"def\s+\w+|\b(assert)\b|\b(_?assert\w+|pytest\.(?:raises|warns|deprecated_call|fail)|raises|self\.fail)\s*\(",
        ),
        inline: None,
        collected: Some(pattern(r"(?:^|/)test[^/]*\.py$|_test\.py$")),
        example: Some(pattern(r"^[ \t]*(>>> .*(?:\n[ \t]*[^\s\x22'].*)*)")),
    },
    Language {
        extensions: &["rs"],
        shape: Shape::Braces,
        prose: pattern(concat!(
            r####"//.*|/\*(?s:.*?)(?:\*/|\z)|\b[bc]?r(?:"[^"]*"|#"(?s:.*?)"#|##"(?s:.*?)"##|###"(?s:.*?)"###)"####,
            r#"|"(?s:[^"\\]|\\.)*"?|'(?:\\.[\w{}]*|[^\\'][\x80-\xbf]*)'"#
        )),
        case: pattern(
            r"#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b[^;]*?\bfn\s+(?:r#)?(\$?\w+)",
        ),
        function: pattern(r"\bfn\s+(\w+)|\bmacro_rules!\s*(\w+)"),
        // Miri is a second run of the tests, so leaving one out there hides nothing.
        marker: pattern(concat!(
            r"#\[cfg_attr\(\s*miri\b|#\[\s*(ignore)\b|#\[cfg_attr\([^\]]*,\s*(ignore)\b",
            r"|#!?\[(cfg\((?:all\(test,\s*)?(?:any\(\)|false|FALSE)\)+)"
        )),
        assertion: pattern(
            r"fn\s+\w+|\b((?:prop_)?assert\w*!?)\s*(?:[(\[{]|::<)|#\[(should_panic)|\.(unwrap_err|expect_err)\(",
        ),
        inline: Some(pattern(
            r"#\[(?:cfg\((?:all\()?test\b|(?:\w+::)*(?:test|rstest|test_case|quickcheck)\b)",
        )),
        collected: None,
        example: Some(pattern(concat!(
            r"^[ \t]*//[/!] ?```(?:rust|should_panic|compile_fail|edition\d+|,)*\r?\n((?:[ \t]*//.*\n)*?)[ \t]*//[/!] ?```",
            r"|^[ \t]*//[/!] ?```.+\n(?:[ \t]*//.*\n)*?[ \t]*//[/!] ?```"
        ))),
    },
    Language {
        extensions: &["go"],
        shape: Shape::Braces,
        // A build constraint looks like a comment, so only its slashes are blanked.
        prose: c_prose!(r"`[^`]*`?", r"//go:"),
        case: pattern(r"\bfunc\s+TestMain\b|\bfunc\s+(?:\([^()]*\)\s*)?((?:Test|Fuzz|Example)\w*)"),
        function: pattern(r"\bfunc\s+(?:\([^()]*\)\s*)?(\w+)\s*[(\[]"),
        marker: pattern(r"\b((?:t|tb|f|T\(\))\.Skip(?:f|Now)?)\(|^ +(build ignore)\b"),
        assertion: pattern(concat!(
            r"func\s+\w+|\b((?:t|tb)\.(?:Error|Fatal|Fail)\w*|(?:assert|require|is|qt)\.[A-Z]\w*|assert\w*|Expect",
            r"|(?:s|suite)\.(?:Equal|NotEqual|True|False|Nil|NotNil|NoError|Error|Len|Contains))\("
        )),
        inline: None,
        collected: Some(pattern(r"_test\.go$")),
        example: None,
    },
    Language {
        extensions: &["java"],
        shape: Shape::Braces,
        prose: c_prose!(r#""""(?s:.*?)(?:"""|\z)"#),
        case: pattern(concat!(
            r"@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b[^;]*?\b(?:void|\w+<\w+>)\s+(\w+)\s*\(",
            r"|\bpublic\s+void\s+(test\w*)\s*\(\s*\)\s*(?:throws|\{)"
        )),
        function: pattern(JAVA_METHOD),
        marker: pattern(
            r"@(?:[\w.]+\.)?(Disabled\w*|Ignore|Enabled(?:If|On|For)\w*)\b|\b(assume(?:True|False|That))\s*\(|@Test\s*\([^()]*(enabled\s*=\s*false)",
        ),
        assertion: pattern(
            r"void\s+\w+|\b(assert\w+|verify\w*|fail|andExpect)\s*\(|\b(assert)\s|\(\s*(expected)\s*=",
        ),
        inline: Some(pattern(r"@(?:Test|ParameterizedTest)\b")),
        collected: None,
        example: None,
    },
    Language {
        extensions: &["cls"],
        shape: Shape::Braces,
        prose: c_prose!(),
        case: pattern(
            r"(?i)@isTest\b(?:\s*\([^()]*\))?[\s\w]*?\bvoid\s+(\w+)|\btestMethod\b[\s\w]*?\bvoid\s+(\w+)",
        ),
        function: pattern(JAVA_METHOD),
        // Apex cannot skip a test. This lets one lean on an org's data instead of its own.
        marker: pattern(r"(?i)\b(SeeAllData\s*=\s*true)"),
        assertion: pattern(r"(?i)void\s+\w+|\b(Assert\.\w+|assert\w*)\s*\("),
        inline: Some(pattern(r"(?i)@isTest\b|\btestMethod\b")),
        collected: None,
        example: None,
    },
];

pub fn of(path: &str) -> Option<&'static Language> {
    let (_, extension) = path.rsplit_once('.')?;
    LANGUAGES.iter().find(|language| language.extensions.contains(&extension))
}
