//! Walks a script's lists, pipelines, branches and loops, down to its simple commands.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use brush_parser::ast::{self, CompoundCommand as Compound};
use brush_parser::{Parser, ParserOptions};

use super::globs::Globs;
use super::lift::{Lifted, lift};
use super::state::State;
use super::streams::Streams;
use super::wildcard::NAME;
use super::{Call, MAX_DEPTH, Unreadable};

const MAX_STEPS: usize = 50_000;

/// What a command prints, as far as that is known.
pub(super) type Output = Result<String, Unreadable>;

#[derive(Default)]
pub(super) struct Walker {
    pub root: PathBuf,
    pub state: State,
    /// The states that other branches of the last command would have left.
    pub alternatives: Vec<State>,
    pub lifted: Vec<Rc<Lifted>>,
    pub functions: BTreeMap<String, Rc<ast::FunctionBody>>,
    /// What the script has written to files and pipes, in case it goes on to run them.
    pub written: BTreeMap<PathBuf, String>,
    pub calls: Vec<Call>,
    /// As [`Call::unseen`], for the calls found from here on.
    pub unseen: bool,
    pub running_traps: BTreeSet<String>,
    depth: usize,
    steps: usize,
}

impl Walker {
    pub fn new(cwd: &Path, root: &Path) -> Self {
        Self { root: root.into(), state: State { cwd: cwd.into(), ..State::default() }, ..Self::default() }
    }

    pub fn script(&mut self, script: &str, stdin: Option<&str>) -> Output {
        let flat = lift(script, &mut self.lifted)?;
        self.flat_script(&flat, stdin)
    }

    pub fn flat_script(&mut self, script: &str, stdin: Option<&str>) -> Output {
        let mut parser = Parser::new(script.as_bytes(), &ParserOptions::default());
        let program = parser.parse_program().map_err(Unreadable::syntax)?;
        program.complete_commands.iter().map(|list| self.list(list, stdin)).collect()
    }

    /// Counts work towards the limit. A step is one command, or about its cost in text.
    pub fn spend(&mut self, steps: usize) -> Result<(), Unreadable> {
        self.steps += steps;
        if self.steps > MAX_STEPS { Err(Unreadable::Limit("50,000 steps")) } else { Ok(()) }
    }

    pub fn deeper<T>(
        &mut self,
        run: impl FnOnce(&mut Self) -> Result<T, Unreadable>,
    ) -> Result<T, Unreadable> {
        self.spend(1)?;
        self.depth += 1;
        // The outermost script and the innermost command are not nested in anything.
        let result = if self.depth > MAX_DEPTH + 2 { Err(Unreadable::TOO_DEEP) } else { run(self) };
        self.depth -= 1;
        result
    }

    /// Runs exactly one of `branches`, not knowing which. `None` is a branch that does nothing.
    fn one_of(&mut self, branches: &[Option<&ast::CompoundList>], stdin: Option<&str>) -> Output {
        self.in_every_state(|this| {
            let (start, mut outcomes, mut output) = (this.state.clone(), Vec::new(), String::new());
            for branch in branches {
                if let Some(list) = branch {
                    output += &this.list(list, stdin)?;
                }
                outcomes.append(&mut this.alternatives);
                outcomes.push(mem::replace(&mut this.state, start.clone()));
            }
            this.go_on_from(outcomes, start);
            Ok(output)
        })
    }

    pub fn list(&mut self, list: &ast::CompoundList, stdin: Option<&str>) -> Output {
        let item = |ast::CompoundListItem(chain, separator): &ast::CompoundListItem| match separator {
            ast::SeparatorOperator::Async => {
                self.in_every_state(|this| this.subshell(|this| this.chain(chain, stdin)))
            }
            ast::SeparatorOperator::Sequence => self.chain(chain, stdin),
        };
        list.0.iter().map(item).collect()
    }

    /// `a && b` is taken to succeed. After `a || b`, either may have had the last word.
    fn chain(&mut self, chain: &ast::AndOrList, stdin: Option<&str>) -> Output {
        let mut output = self.in_every_state(|this| this.pipeline(&chain.first, stdin))?;
        for link in &chain.additional {
            let (ast::AndOr::And(pipeline) | ast::AndOr::Or(pipeline)) = link;
            output += &self.in_every_state(|this| {
                let start = this.state.clone();
                let output = this.pipeline(pipeline, stdin)?;
                let mut outcomes = mem::take(&mut this.alternatives);
                outcomes.extend(matches!(link, ast::AndOr::Or(_)).then(|| start.clone()));
                outcomes.push(mem::take(&mut this.state));
                this.go_on_from(outcomes, start);
                Ok(output)
            })?;
        }
        Ok(output)
    }

    fn pipeline(&mut self, pipeline: &ast::Pipeline, stdin: Option<&str>) -> Output {
        if let [command] = &pipeline.seq[..] {
            return self.command(command, stdin);
        }
        let mut piped = stdin.map(str::to_owned);
        for command in &pipeline.seq {
            piped = Some(self.subshell(|this| this.command(command, piped.as_deref()))?);
        }
        Ok(piped.unwrap_or_default())
    }

    fn command(&mut self, command: &ast::Command, stdin: Option<&str>) -> Output {
        let output = self.deeper(|this| match command {
            ast::Command::Simple(simple) => this.simple(simple, stdin),
            ast::Command::Compound(compound, redirects) => this.redirected(compound, redirects, stdin),
            ast::Command::Function(function) => {
                this.functions.insert(function.fname.value.clone(), Rc::new(function.body.clone()));
                Ok(String::new())
            }
        })?;
        self.spend(output.len() / 4096)?;
        Ok(output)
    }

    pub fn redirected(
        &mut self,
        compound: &Compound,
        redirects: &Option<ast::RedirectList>,
        stdin: Option<&str>,
    ) -> Output {
        let mut streams = Streams::new(self, stdin);
        for redirect in redirects.iter().flat_map(|list| &list.0) {
            self.redirect(redirect, &mut streams)?;
        }
        self.with_streams(streams, |this, stdin| this.compound(compound, stdin.as_deref()))
    }

    fn compound(&mut self, compound: &Compound, stdin: Option<&str>) -> Output {
        match compound {
            Compound::BraceGroup(group) => self.list(&group.list, stdin),
            Compound::Subshell(group) => self.subshell(|this| this.list(&group.list, stdin)),
            Compound::Coprocess(coprocess) => self.subshell(|this| this.command(&coprocess.body, None)),
            Compound::ExtendedTest(test) => self.substitutions(&test.to_string()),
            Compound::ForClause(each) => self.for_loop(each, stdin),
            Compound::WhileClause(repeat) | Compound::UntilClause(repeat) => {
                // Once for each line of input, which is what `while read` does.
                let reads = repeat.0.to_string().split_whitespace().any(|word| word == "read");
                let inputs = match stdin {
                    Some(text) if reads && !text.is_empty() => text.lines().map(Some).collect(),
                    _ => vec![stdin],
                };
                let round = |line| Ok(self.list(&repeat.0, line)? + &self.list(&repeat.1.list, stdin)?);
                inputs.into_iter().map(round).collect()
            }
            Compound::IfClause(choice) => {
                self.list(&choice.condition, stdin)?;
                let (mut branches, mut has_else) = (vec![Some(&choice.then)], false);
                for other in choice.elses.iter().flatten() {
                    match &other.condition {
                        Some(condition) => drop(self.list(condition, stdin)?),
                        None => has_else = true,
                    }
                    branches.push(Some(&other.body));
                }
                branches.extend((!has_else).then_some(None));
                self.one_of(&branches, stdin)
            }
            Compound::CaseClause(choice) => {
                let patterns = || choice.cases.iter().flat_map(|case| &case.patterns);
                for word in patterns().chain([&choice.value]) {
                    self.substitutions(&word.value)?;
                }
                let mut branches: Vec<_> = choice.cases.iter().map(|case| case.cmd.as_ref()).collect();
                branches.extend(patterns().all(|pattern| pattern.value != "*").then_some(None));
                self.one_of(&branches, stdin)
            }
            // Real arithmetic has been lifted out, so this is a command that the parser has misread.
            Compound::Arithmetic(_) | Compound::ArithmeticForClause(_) => {
                Err(Unreadable::syntax("its parentheses are ambiguous"))
            }
        }
    }

    fn for_loop(&mut self, each: &ast::ForClauseCommand, stdin: Option<&str>) -> Output {
        let mut values = Vec::new();
        match &each.values {
            Some(words) => {
                for word in words {
                    values.extend(self.fields(&word.value, Globs::Sample)?);
                }
            }
            None => values = self.fields("\"$@\"", Globs::Sample)?,
        }
        if values.is_empty() {
            values.push(NAME.into());
        }
        let round = |value: String| {
            self.in_every_state(|this| {
                this.state.set(&each.variable_name, &value);
                Ok(String::new())
            })?;
            self.list(&each.body.list, stdin)
        };
        values.into_iter().map(round).collect()
    }
}
