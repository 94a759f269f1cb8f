//! A story's status: reading its spellings, and writing `done`.

use std::convert::Infallible;
use std::str::FromStr;

use foreman_config::text::{line_end, rewrite};
use serde::{Deserialize, Serialize};

use crate::front_matter::{plain_key, split};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    Todo,
    InProgress,
    Blocked,
    Done,
    Retired,
}

impl Status {
    const ALL: [Self; 5] = [Self::Todo, Self::InProgress, Self::Blocked, Self::Done, Self::Retired];

    pub fn name(self) -> &'static str {
        match self {
            Self::Todo => "todo",
            Self::InProgress => "in-progress",
            Self::Blocked => "blocked",
            Self::Done => "done",
            Self::Retired => "retired",
        }
    }
}

impl FromStr for Status {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let status = Self::ALL.into_iter().find(|status| plain_key(status.name()) == plain_key(written));
        status.ok_or_else(|| {
            format!("its status `{written}` is unknown; use one of {}", Self::ALL.map(Self::name).join(", "))
        })
    }
}

/// A story file with its status set to done, and every other byte as it was.
pub fn marked_done(file: &[u8]) -> Vec<u8> {
    let Ok(marked) = rewrite(file, |text| Ok::<_, Infallible>(with_status_done(text)));
    marked
}

fn with_status_done(text: &str) -> String {
    let newline = line_end(text);
    // The same length as the text, so that its offsets hold there.
    let lines = text.replace("\r\n", " \n").replace('\r', "\n");
    let Some((yaml, _)) = split(&lines) else {
        return format!("---{newline}status: done{newline}---{newline}{text}");
    };
    let mut offset = yaml.as_ptr().addr() - lines.as_ptr().addr();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let top_level = yaml.lines().find(|line| line.contains(':')).map_or(0, indent);
    for line in yaml.split_inclusive('\n') {
        if let Some((key, value)) = line.split_once(':')
            && indent(line) == top_level
            && !key.contains('#')
            && plain_key(key) == "status"
        {
            let value = value.split_once(" #").map_or(value, |(value, _comment)| value);
            let start = offset + key.len() + 1;
            let done = match value.trim().trim_matches(['"', '\'']) {
                "" => " done".into(),
                word if word == word.to_uppercase() => value.trim_end().replace(word, "DONE"),
                word if word.starts_with(char::is_uppercase) => value.trim_end().replace(word, "Done"),
                word => value.trim_end().replace(word, "done"),
            };
            return format!("{}{done}{}", &text[..start], &text[start + value.trim_end().len()..]);
        }
        offset += line.len();
    }
    format!("{}{}status: done{newline}{}", &text[..offset], " ".repeat(top_level), &text[offset..])
}
