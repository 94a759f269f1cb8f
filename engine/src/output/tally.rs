//! Decides from the runners' summaries whether a test ran and whether a runner started.

use super::rules::{Meaning, Rank};

#[derive(Default)]
pub(super) struct Tally {
    ran: bool,
    none_ran: bool,
    failed: bool,
    missing: bool,
    missing_as_failure: bool,
    empty_files: u64,
    node_files: u64,
    go_skipped: bool,
}

impl Tally {
    /// `numbers` gives the rule's two groups. `after_nested` says that the line before is indented.
    pub fn note(
        &mut self,
        meaning: Meaning,
        after_nested: impl Fn() -> bool,
        numbers: impl Fn() -> [u64; 2],
    ) {
        use std::mem::take;
        match meaning {
            Meaning::Failure(Rank::Detail | Rank::Name, ..) => self.failed = true,
            Meaning::Failure(..) | Meaning::Routine => {}
            Meaning::Ran | Meaning::GoPass => self.summary(true),
            Meaning::NoneRan => self.summary(false),
            Meaning::Counted => {
                let [total, skipped] = numbers();
                self.summary(total > skipped);
            }
            // A file that fails to load is a failure to show, not an empty run.
            Meaning::FailedFiles => self.ran |= numbers()[0] > take(&mut self.empty_files),
            Meaning::EmptyFile => self.empty_files += 1,
            // What follows nested results is a suite that is named after a file.
            Meaning::NodeFile => self.node_files += u64::from(!after_nested()),
            Meaning::NodePasses => {
                let files = take(&mut self.node_files);
                self.summary(numbers()[0] > files);
            }
            Meaning::GoSkip => self.go_skipped = true,
            Meaning::GoPackage => {
                let skipped = take(&mut self.go_skipped);
                self.summary(!skipped);
            }
            Meaning::Missing => self.missing = true,
            Meaning::NoTestFiles => (self.missing, self.none_ran) = (true, true),
            Meaning::MissingAsFailure => self.missing_as_failure = true,
        }
    }

    fn summary(&mut self, ran: bool) {
        self.ran |= ran;
        self.none_ran |= !ran;
        // Whatever was said to be missing, the tests ran without it.
        self.missing &= !ran;
    }

    pub fn no_test_ran(&self) -> bool {
        self.none_ran && !self.ran
    }

    pub fn could_not_start(&self) -> bool {
        self.missing_as_failure || (self.missing && !self.failed)
    }
}
