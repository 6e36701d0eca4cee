//! Where in shell text one stands: in quotes, in a substitution, or in the open.

#[derive(Default)]
pub struct Scanner {
    /// The quotes and brackets that are open, outermost first.
    open: Vec<char>,
    is_in_word: bool,
}

impl Scanner {
    /// A substitution starts afresh, whatever quotes are around it.
    pub fn quote(&self) -> Option<char> {
        self.open.last().copied().filter(|own| matches!(own, '"' | '\''))
    }

    /// Takes the next letter, escape or comment off the front of `rest`.
    pub fn take<'t>(&mut self, rest: &mut &'t str) -> Option<&'t str> {
        let (next, within) = (rest.chars().next()?, self.open.last().copied());
        let mut length = next.len_utf8();
        match (next, within) {
            ('\'', Some('\'')) | ('"', Some('"')) | ('`', Some('`')) | (')', Some('(')) => {
                self.open.pop();
            }
            (_, Some('\'')) => {}
            ('\\', _) => length = rest.chars().take(2).map(char::len_utf8).sum(),
            ('$', _) if rest.starts_with("$(") => {
                self.open.push('(');
                length = 2;
            }
            ('`', _) => self.open.push(next),
            (_, Some('"')) => {}
            ('"' | '\'' | '(', _) => self.open.push(next),
            ('#', _) if !self.is_in_word => length = rest.find('\n').unwrap_or(rest.len()),
            _ => {}
        }
        self.is_in_word = !next.is_whitespace();
        let taken;
        (taken, *rest) = rest.split_at(length);
        Some(taken)
    }

    /// Passes over the first `length` bytes of `rest`, which are part of a word.
    pub fn skip(&mut self, rest: &mut &str, length: usize) {
        (*rest, self.is_in_word) = (&rest[length..], true);
    }
}

/// Whether shell text goes on to a second command, outside quotes and substitutions.
pub fn is_compound(text: &str) -> bool {
    let text = [">&", "<&", "&>"].iter().fold(text.to_owned(), |text, own| text.replace(own, ">"));
    let (mut scanner, mut rest) = (Scanner::default(), text.trim());
    while let Some(taken) = scanner.take(&mut rest) {
        if scanner.open.is_empty() && ["|", "&", ";", "\n"].contains(&taken) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_bare_operator_starts_another_command() {
        for text in ["a | tee b", "a && b", "a; b", "a &", "a\nb", "a 'x' || b", "a # it's\nb"] {
            assert!(super::is_compound(text), "{text}");
        }
        for text in [
            "a >b 2>&1\n",
            "a &>b",
            "a 'x|y' \"z;\" \\;",
            "a $(b | c) `d; e`",
            "a \\\n b",
            "a \"$(b \";\")\" # c; d",
        ] {
            assert!(!super::is_compound(text), "{text}");
        }
    }
}
