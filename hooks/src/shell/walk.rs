//! Walks a script's syntax, keeping track of its folder and variables.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound};
use brush_parser::{Parser, ParserOptions};

use super::expand::Globs;
use super::lift::{Lifted, lift};
use super::wildcard::{NAME, UNKNOWN};
use super::{Call, MAX_DEPTH, Redirect, Unreadable};
use crate::args::listed;
use crate::effects::Search;

const MAX_STEPS: usize = 50_000;
const MAX_OUTCOMES: usize = 16;
/// The name under which the positional parameters are kept.
pub(super) const PARAMETERS: &str = "@";

/// What a command prints, as far as that is known.
pub(super) type Output = Result<String, Unreadable>;

#[derive(Clone, Default, PartialEq)]
pub(super) struct State {
    pub cwd: PathBuf,
    pub previous_dir: Option<PathBuf>,
    pub pushed_dirs: Vec<PathBuf>,
    /// A plain variable is an array of one.
    pub variables: BTreeMap<String, Rc<[String]>>,
    pub exported: BTreeSet<String>,
    /// Handlers are walked when the shell ends, by when the variables that they use are set.
    pub traps: Vec<String>,
    pub has_exited: bool,
}

impl State {
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.variables.insert(name.into(), [value.into()].into());
    }

    /// Keeps only what is the same in both.
    fn blur(&mut self, other: &Self) {
        self.traps.extend(
            other.traps.iter().filter(|trap| !self.traps.contains(trap)).cloned().collect::<Vec<_>>(),
        );
        if self.cwd != other.cwd {
            self.cwd = Path::new("/").join(UNKNOWN);
        }
        let names = self.variables.keys().chain(other.variables.keys());
        let differing = names.filter(|name| self.variables.get(*name) != other.variables.get(*name));
        for name in differing.cloned().collect::<Vec<_>>() {
            self.set(&name, UNKNOWN);
        }
    }
}

#[derive(Default)]
pub(super) struct Walker {
    pub root: PathBuf,
    pub state: State,
    /// The states that other branches of the last command would have left.
    alternatives: Vec<State>,
    pub lifted: Vec<Rc<Lifted>>,
    pub functions: BTreeMap<String, Rc<ast::FunctionBody>>,
    /// What the script has written to files and pipes, in case it goes on to run them.
    pub written: BTreeMap<PathBuf, String>,
    pub calls: Vec<Call>,
    pub unseen: bool,
    running_traps: BTreeSet<String>,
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

    /// Runs something whose changes to the folder and variables do not last.
    pub fn subshell(&mut self, run: impl FnOnce(&mut Self) -> Output) -> Output {
        let outer = (self.state.clone(), mem::take(&mut self.alternatives));
        self.state.traps.clear();
        let output = run(self).and_then(|output| {
            if self.alternatives.iter().chain([&self.state]).any(|state| !state.traps.is_empty()) {
                self.in_every_state(Self::run_traps)?;
            }
            Ok(output)
        });
        (self.state, self.alternatives) = outer;
        output
    }

    pub fn run_traps(&mut self) -> Output {
        for handler in mem::take(&mut self.state.traps) {
            // A handler may set itself again.
            if self.running_traps.insert(handler.clone()) {
                self.deeper(|this| this.subshell(|this| this.script(&handler, None)))?;
                self.running_traps.remove(&handler);
            }
        }
        Ok(String::new())
    }

    /// Goes on from the branches that did not exit or, if they all did, from `start`.
    fn go_on_from(&mut self, mut outcomes: Vec<State>, start: State) {
        outcomes.retain(|outcome| outcome.has_exited == start.has_exited);
        self.state = outcomes.pop().unwrap_or(start);
        self.alternatives = outcomes;
    }

    /// Runs something once in each state that the script may be in by now.
    fn in_every_state(&mut self, mut run: impl FnMut(&mut Self) -> Output) -> Output {
        let mut output = String::new();
        let mut outcomes: Vec<State> = Vec::new();
        let mut starts = mem::take(&mut self.alternatives);
        starts.push(mem::take(&mut self.state));
        for start in starts {
            self.state = start;
            let printed = run(self)?;
            if printed != output {
                output.push_str(&printed);
            }
            for outcome in self.alternatives.drain(..).chain([mem::take(&mut self.state)]) {
                if outcomes.contains(&outcome) {
                    continue;
                }
                match outcomes.get_mut(MAX_OUTCOMES - 1) {
                    Some(last) => last.blur(&outcome),
                    None => outcomes.push(outcome),
                }
            }
        }
        self.state = outcomes.pop().unwrap_or_default();
        self.alternatives = outcomes;
        Ok(output)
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

    fn list(&mut self, list: &ast::CompoundList, stdin: Option<&str>) -> Output {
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
            ast::Command::ExtendedTest(test, _) => this.substitutions(&test.to_string()),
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

    fn simple(&mut self, command: &ast::SimpleCommand, stdin: Option<&str>) -> Output {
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
        if words.is_empty()
            && assignments.is_empty()
            && streams.call.redirects.iter().any(|file| !file.writes)
        {
            words.push("cat".into());
        }
        // Assignments before a command last only as long as it does.
        let before = (!words.is_empty() && !assignments.is_empty()).then(|| self.state.clone());
        let names = assignments.into_iter().map(|assignment| self.assign(assignment));
        let names = names.collect::<Result<Vec<_>, _>>()?;
        self.state.exported.extend(names.iter().filter(|_| before.is_some()).cloned());
        let output = self.with_streams(streams, |this, stdin| this.run(&words, stdin));
        if let Some(mut before) = before {
            for name in names {
                self.state.variables.remove(&name);
                self.state.variables.extend(before.variables.remove_entry(&name));
            }
            self.state.exported = before.exported;
        }
        output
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
    fn assign(&mut self, assignment: &ast::Assignment) -> Output {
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

    fn redirect(&mut self, redirect: &ast::IoRedirect, streams: &mut Streams) -> Result<(), Unreadable> {
        use ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect};
        let (word, writes, is_main) = match redirect {
            IoRedirect::HereString(_, word)
            | IoRedirect::HereDocument(_, ast::IoHereDocument { doc: word, .. }) => {
                streams.stdin = Some(self.text(&word.value)?);
                return Ok(());
            }
            IoRedirect::File(_, _, Target::ProcessSubstitution(_, group)) => {
                return self.subshell(|this| this.list(&group.list, None)).map(drop);
            }
            IoRedirect::File(_, _, Target::Fd(_)) => return Ok(()),
            IoRedirect::File(_, _, Target::Duplicate(word))
                if word.value.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '$') =>
            {
                return self.substitutions(&word.value).map(drop);
            }
            IoRedirect::File(descriptor, kind, Target::Filename(word) | Target::Duplicate(word)) => {
                let writes = !matches!(kind, Kind::Read | Kind::DuplicateInput);
                (word, writes, descriptor.is_none_or(|number| number == i32::from(writes)))
            }
            IoRedirect::OutputAndError(word, _) => (word, true, true),
        };
        for target in self.fields(&word.value, Globs::All)? {
            let path = streams.call.path(&target);
            match (is_main, writes) {
                (true, true) => streams.stdout = Some(path),
                (true, false) => streams.stdin = Some(self.contents(&path)),
                (false, _) => {}
            }
            streams.call.redirects.push(Redirect { target, writes });
        }
        Ok(())
    }

    pub fn contents(&self, file: &Path) -> String {
        self.written.get(file).cloned().unwrap_or_else(|| UNKNOWN.into())
    }

    fn with_streams(
        &mut self,
        Streams { mut call, stdin, stdout }: Streams,
        run: impl FnOnce(&mut Self, Option<String>) -> Output,
    ) -> Output {
        let first_call = self.calls.len();
        let output = run(self, stdin)?;
        if !call.redirects.is_empty() {
            // Whether an input file is shown depends on who reads it.
            let is_quiet = |reader: &Call| {
                listed("wc : true", &reader.program)
                    || Search::of(reader).is_some_and(|search| !search.prints)
            };
            call.unseen |= self.calls.get(first_call).is_none_or(is_quiet);
            if let [only] = &mut self.calls[first_call..]
                && Search::of(only).is_some()
            {
                only.unseen |= stdout.as_deref() == Some(Path::new("/dev/null"));
            }
            self.calls.push(call);
        }
        let Some(file) = stdout else { return Ok(output) };
        self.written.entry(file).or_default().push_str(&output);
        Ok(String::new())
    }
}

/// Where one command's input comes from and its output goes.
struct Streams {
    /// Stands for the shell itself, which is what opens the files.
    call: Call,
    stdin: Option<String>,
    stdout: Option<PathBuf>,
}

impl Streams {
    fn new(walker: &Walker, stdin: Option<&str>) -> Self {
        let call = Call { cwd: walker.state.cwd.clone(), unseen: walker.unseen, ..Call::default() };
        Self { call, stdin: stdin.map(str::to_owned), stdout: None }
    }
}
