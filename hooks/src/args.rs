//! A program's arguments, split into options and operands.

/// Whether `word` is one of the space-separated words of `list`.
pub(crate) fn listed(list: &str, word: &str) -> bool {
    !word.is_empty()
        && list.match_indices(word).any(|(start, _)| {
            let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| *byte == b' ');
            is_edge(list.as_bytes()[..start].last()) && is_edge(list.as_bytes().get(start + word.len()))
        })
        && !word.contains(' ')
}

/// The second column of the first row whose first column lists `word`.
pub(crate) fn look_up<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(names, _)| listed(names, word)).map(|(_, value)| *value)
}

/// The values of options in a program that never joins letters, so that `-count` is not `-c -o unt`.
pub(crate) fn spelled_out<'a>(words: &'a [String], names: &str) -> Vec<&'a str> {
    let value = |(index, word): (usize, &'a String)| match word.split_once('=') {
        Some((name, value)) => listed(names, name).then_some(value),
        None => words.get(index + 1).filter(|_| listed(names, word)).map(String::as_str),
    };
    words.iter().enumerate().filter_map(value).collect()
}

#[derive(Debug, Default)]
pub(crate) struct Args<'a> {
    pub options: Vec<(String, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
    /// How many operands come before `--`, if it is there.
    pub dashes: Option<usize>,
}

impl<'a> Args<'a> {
    /// Options may stand anywhere. `valued` lists those that take a value.
    pub fn parse(mut words: &'a [String], valued: &str) -> Self {
        let mut args = Self::default();
        while let [operand, rest @ ..] = args.take_options(words, valued) {
            args.operands.push(operand);
            words = rest;
        }
        args
    }

    /// The options before the first operand, and the words from that operand on.
    pub fn leading(words: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut args = Self::default();
        let rest = args.take_options(words, valued);
        (args, rest)
    }

    fn take_options(&mut self, mut words: &'a [String], valued: &str) -> &'a [String] {
        while let ([word, rest @ ..], None) = (words, self.dashes) {
            if word.len() < 2 || !word.starts_with('-') {
                break;
            }
            words = rest;
            if word == "--" {
                self.dashes = Some(self.operands.len());
            } else if self.take_option(word, valued)
                && let ([value, rest @ ..], Some(option)) = (words, self.options.last_mut())
            {
                option.1 = Some(value);
                words = rest;
            }
        }
        words
    }

    /// Returns whether the next word is this option's value.
    fn take_option(&mut self, word: &'a str, valued: &str) -> bool {
        let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        self.options.push((name.into(), value));
        if name.starts_with("--") || listed(valued, name) {
            return value.is_none() && listed(valued, name);
        }
        let letters = word.char_indices().skip(1).take_while(|(_, letter)| letter.is_ascii_alphanumeric());
        for (index, letter) in letters.filter(|_| word.len() > 2) {
            let name = format!("-{letter}");
            let takes_value = listed(valued, &name);
            let attached = Some(&word[index + 1..]).filter(|rest| takes_value && !rest.is_empty());
            self.options.push((name, attached));
            if takes_value {
                return attached.is_none();
            }
        }
        false
    }

    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| listed(names, name))
    }

    pub fn values(&self, names: &str) -> Vec<&'a str> {
        self.options.iter().filter(|(name, _)| listed(names, name)).filter_map(|(_, value)| *value).collect()
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).pop()
    }

    /// The operand at `index`, or an empty string.
    pub fn operand(&self, index: usize) -> &'a str {
        self.operands.get(index).copied().unwrap_or_default()
    }

    pub fn operands_from(&self, index: usize) -> &[&'a str] {
        self.operands.get(index..).unwrap_or_default()
    }
}
