//! Tests that keep README.md and docs/ true. They are here because they need the command line's parser.

#![allow(clippy::unwrap_used)]

mod examples;
mod generated;
mod keys;
mod links;

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Default)]
struct Page {
    file: PathBuf,
    blocks: Vec<Block>,
    /// The code within sentences and tables.
    spans: Vec<String>,
    links: Vec<String>,
    headings: Vec<String>,
}

struct Block {
    /// What follows the opening fence.
    language: String,
    text: String,
}

impl Page {
    fn read(file: &Path) -> Self {
        Self { file: file.into(), ..Self::parse(&fs::read_to_string(file).unwrap()) }
    }

    fn parse(markdown: &str) -> Self {
        let (mut page, mut text) = (Self::default(), String::new());
        let mut language = String::new();
        for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    language =
                        if let CodeBlockKind::Fenced(name) = kind { name.into_string() } else { "".into() };
                    text.clear();
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Text(words) => text.push_str(&words),
                Event::Code(code) => {
                    text.push_str(&code);
                    page.spans.push(code.into_string());
                }
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.push(Block { language: language.clone(), text: text.clone() });
                }
                Event::End(TagEnd::Heading(_)) => page.headings.push(text.clone()),
                _ => {}
            }
        }
        page
    }
}

fn pages() -> Vec<Page> {
    let repository = Path::new(REPOSITORY);
    let docs = fs::read_dir(repository.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let files = docs.filter(|file| file.extension().is_some_and(|extension| extension == "md"));
    files.chain([repository.join("README.md")]).map(|file| Page::read(&file)).collect()
}

/// `try_page` gives one result for each thing that it tried. Finding nothing to try fails too.
#[track_caller]
fn assert_every_page(try_page: impl Fn(&Page) -> Vec<Result<(), String>>) {
    let (mut tried, mut faults) = (0, Vec::new());
    for page in pages() {
        let results = try_page(&page);
        tried += results.len();
        let name = page.file.strip_prefix(REPOSITORY).unwrap().display();
        faults.extend(results.into_iter().filter_map(Result::err).map(|fault| format!("{name}: {fault}")));
    }
    assert!(tried > 0, "no page has anything to try");
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}
