//! Every relative link leads to a file, and to a heading if it names one.

use super::{Page, assert_every_page};

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

fn follow(page: &Page, link: &str) -> Result<(), String> {
    let (path, wanted) = link.split_once('#').unwrap_or((link, ""));
    let file = if path.is_empty() { page.file.clone() } else { page.file.with_file_name(path) };
    if !file.exists() {
        return Err(format!("the link {link} leads to no file"));
    }
    if !wanted.is_empty() && !Page::read(&file).headings.iter().any(|heading| anchor(heading) == wanted) {
        return Err(format!("the link {link} leads to no heading"));
    }
    Ok(())
}

#[test]
fn every_relative_link_resolves() {
    assert_every_page(|page| {
        page.links.iter().filter(|link| !link.contains(':')).map(|link| follow(page, link)).collect()
    });
}
