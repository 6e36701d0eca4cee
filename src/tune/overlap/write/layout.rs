//! Changes to a source's text, in its own indentation and line endings.

use crate::tune::overlap::syntax::Span;

#[derive(Clone)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    pub fn insert(at: usize, text: String) -> Self {
        Self { span: Span { start: at, end: at }, text }
    }
}

/// The part of the source, with the edits that lie in it. Those at one place keep their order.
pub fn apply(source: &str, part: Span, edits: &[Edit]) -> String {
    let mut edits: Vec<_> = edits.iter().collect();
    edits.sort_by_key(|own| (own.span.start, own.span.end));
    let (mut result, mut at) = (String::new(), part.start);
    for edit in edits {
        result += &source[at..edit.span.start.max(at)];
        result += &edit.text;
        at = edit.span.end.max(at);
    }
    result + &source[at..part.end.max(at)]
}

#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub source: &'a str,
    pub newline: &'static str,
    /// One level of indentation.
    pub step: &'a str,
}

fn leading_space(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

impl<'a> Layout<'a> {
    pub fn of(source: &'a str) -> Self {
        let is_crlf = 2 * source.matches("\r\n").count() > source.matches('\n').count();
        let lines = || source.lines().filter(|line| !line.trim().is_empty());
        let mut openings =
            lines().zip(lines().skip(1)).filter(|(line, _)| line.trim_end().ends_with('{'));
        let step = openings.find_map(|(line, next)| {
            leading_space(next).strip_prefix(leading_space(line)).filter(|own| !own.is_empty())
        });
        Self { source, newline: if is_crlf { "\r\n" } else { "\n" }, step: step.unwrap_or("    ") }
    }

    fn line_start(self, at: usize) -> usize {
        self.source[..at].rfind('\n').map_or(0, |own| own + 1)
    }

    pub fn indent(self, at: usize) -> &'a str {
        leading_space(&self.source[self.line_start(at)..])
    }

    pub fn starts_line(self, at: usize) -> bool {
        self.line_start(at) + self.indent(at).len() == at
    }

    pub fn line_break(self, indent: &str) -> String {
        format!("{}{indent}", self.newline)
    }

    /// The end of the line, if only space or a comment is left of it.
    fn rest_of_line(self, at: usize) -> Option<usize> {
        let line = self.source[at..].lines().next().unwrap_or_default();
        let rest = line.trim();
        let is_comment = rest.starts_with("//") && !rest.ends_with('\\')
            || rest
                .strip_prefix("/*")
                .is_some_and(|own| own.find("*/").is_some_and(|end| end + 2 == own.len()));
        (rest.is_empty() || is_comment).then_some(at + line.len())
    }

    /// With the comment that ends its line.
    pub fn with_comment(self, span: Span) -> Span {
        Span { end: self.rest_of_line(span.end).unwrap_or(span.end), ..span }
    }

    pub fn before(self, at: usize, lines: &[String]) -> Edit {
        let line_break = self.line_break(self.indent(at));
        Edit::insert(at, lines.iter().flat_map(|line| [line, &line_break]).cloned().collect())
    }

    pub fn after(self, at: usize, indent: &str, lines: &[String]) -> Edit {
        let (line_break, end) = (self.line_break(indent), self.rest_of_line(at));
        let text: String = lines.iter().flat_map(|line| [&line_break, line]).cloned().collect();
        Edit::insert(end.unwrap_or(at), if end.is_some() { text } else { text + &line_break })
    }

    /// With its line, if it has that to itself.
    pub fn removal(self, span: Span) -> Edit {
        let start = self.line_start(span.start);
        let span = match self.rest_of_line(span.end).filter(|_| self.starts_line(span.start)) {
            Some(end) => {
                Span { start, end: self.source[end..].find('\n').map_or(end, |own| end + own + 1) }
            }
            None => span,
        };
        Edit { span, text: String::new() }
    }

    /// Puts braces round a body that has none, and lines at its top. `owner` is where its `if` or `for` is.
    pub fn brace(self, owner: usize, body: Span, first: &[String]) -> [Edit; 2] {
        let (outer, inner) = (self.indent(owner), self.body_indent(owner, body.start));
        let gap = self.source[..body.start].trim_end().len();
        let line_break = self.line_break(&inner);
        let lines: String = first.iter().flat_map(|line| [line, &line_break]).cloned().collect();
        // A comment or a directive may end the line before.
        let is_clear = !self.source[self.line_start(gap)..gap].contains("//")
            && !self.source[self.line_start(gap)..gap].contains('#');
        let opening = match is_clear {
            true => Edit {
                span: Span { start: gap, end: body.start },
                text: format!(" {{{line_break}{lines}"),
            },
            false => Edit::insert(body.start, format!("{{{line_break}{lines}")),
        };
        [opening, Edit::insert(self.with_comment(body).end, self.line_break(outer) + "}")]
    }

    pub fn body_indent(self, owner: usize, body: usize) -> String {
        if self.starts_line(body) {
            self.indent(body).to_owned()
        } else {
            [self.indent(owner), self.step].concat()
        }
    }
}
