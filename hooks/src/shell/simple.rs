//! A simple command: its assignments, words and redirections, worked out before it runs.

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item};

use super::Unreadable;
use super::globs::Globs;
use super::streams::Streams;
use super::walk::{Output, Walker};
use crate::args::listed;

impl Walker {
    pub(super) fn simple(&mut self, command: &ast::SimpleCommand, stdin: Option<&str>) -> Output {
        let mut streams = Streams::new(self, stdin);
        let (mut words, mut assignments) = (Vec::new(), Vec::new());
        for item in command.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                Item::AssignmentWord(assignment, _) => assignments.push(assignment),
                other => self.item(other, &mut words, &mut streams)?,
            }
        }
        if let Some(name) = &command.word_or_name {
            words.extend(self.fields(&name.value, Globs::All)?);
        }
        let name = words.first().cloned().unwrap_or_default();
        let declares = listed("export declare typeset local readonly", &name);
        let was_unseen = self.unseen;
        self.unseen |= listed("export env eval source .", &name);
        for item in command.suffix.iter().flat_map(|suffix| &suffix.0) {
            match item {
                Item::AssignmentWord(assignment, _) if declares => words.push(self.assign(assignment)?),
                other => self.item(other, &mut words, &mut streams)?,
            }
        }
        self.unseen = was_unseen;

        // `$(<file)` is short for `$(cat file)`.
        if words.is_empty() && assignments.is_empty() && streams.reads_a_file() {
            words.push("cat".into());
        }
        let run = |this: &mut Self| this.with_streams(streams, |this, stdin| this.run(&words, stdin));
        if words.is_empty() || assignments.is_empty() {
            self.assign_all(&assignments)?;
            return run(self);
        }
        self.while_assigned(&assignments, run)
    }

    /// Assignments before a command are exported to it, and last only as long as it does.
    fn while_assigned(
        &mut self,
        assignments: &[&ast::Assignment],
        run: impl FnOnce(&mut Self) -> Output,
    ) -> Output {
        let mut before = self.state.clone();
        let names = self.assign_all(assignments)?;
        self.state.exported.extend(names.iter().cloned());
        let output = run(self);
        for name in names {
            self.state.variables.remove(&name);
            self.state.variables.extend(before.variables.remove_entry(&name));
        }
        self.state.exported = before.exported;
        output
    }

    fn assign_all(&mut self, assignments: &[&ast::Assignment]) -> Result<Vec<String>, Unreadable> {
        assignments.iter().map(|assignment| self.assign(assignment)).collect()
    }

    fn item(&mut self, item: &Item, words: &mut Vec<String>, io: &mut Streams) -> Result<(), Unreadable> {
        match item {
            Item::Word(word) | Item::AssignmentWord(_, word) => {
                words.extend(self.fields(&word.value, Globs::All)?);
            }
            Item::IoRedirect(redirect) => self.redirect(redirect, io)?,
            Item::ProcessSubstitution(_, group) => drop(self.subshell(|this| this.list(&group.list, None))?),
        }
        Ok(())
    }

    /// Returns the variable's name.
    fn assign(&mut self, assignment: &ast::Assignment) -> Result<String, Unreadable> {
        let (name, adds_element) = match &assignment.name {
            ast::AssignmentName::VariableName(name) => (name, false),
            ast::AssignmentName::ArrayElementName(name, index) => {
                self.substitutions(index)?;
                (name, true)
            }
        };
        let kept = self.state.variables.get(name).filter(|_| assignment.append || adds_element);
        let mut values = kept.map(|values| values.to_vec()).unwrap_or_default();
        match &assignment.value {
            ast::AssignmentValue::Scalar(word) => {
                let start = values.pop_if(|_| !adds_element).unwrap_or_default();
                values.push(start + &self.text(&word.value)?);
            }
            ast::AssignmentValue::Array(elements) => {
                for (_, word) in elements {
                    values.extend(self.fields(&word.value, Globs::Sample)?);
                }
            }
        }
        self.state.variables.insert(name.clone(), values.into());
        Ok(name.clone())
    }
}
