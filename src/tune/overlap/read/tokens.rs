//! The words, strings and comments of C's text.

pub fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c| !is_word(c)).filter(|word| !word.is_empty())
}

/// The length of the comment, string, word or single character that `text` starts with.
pub fn token_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let until = |ends: &[u8]| {
        let mut at = 1;
        while at < bytes.len() && !ends.contains(&bytes[at]) {
            let is_escape = bytes[at] == b'\\';
            at += 1 + usize::from(is_escape) + usize::from(bytes[at..].starts_with(b"\\\r\n"));
        }
        at.min(bytes.len())
    };
    match bytes {
        [b'/', b'*', ..] => text[2..].find("*/").map_or(text.len(), |at| at + 4),
        [b'/', b'/', ..] => until(b"\n"),
        [b'\\', b'\n', ..] => 2,
        [b'\\', b'\r', b'\n', ..] => 3,
        [quote @ (b'"' | b'\''), ..] => {
            let end = until(&[*quote, b'\n']);
            end + usize::from(bytes.get(end) == Some(quote))
        }
        _ => match text.find(|c| !is_word(c)) {
            Some(0) => text.chars().next().map_or(1, char::len_utf8),
            end => end.unwrap_or(text.len()),
        },
    }
}

pub fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let token;
        (token, text) = (!text.is_empty()).then(|| text.split_at(token_length(text)))?;
        Some(token)
    })
}

pub fn is_blank(token: &str) -> bool {
    token.trim().is_empty() || ["/*", "//", "\\"].iter().any(|start| token.starts_with(start))
}

/// The tokens that are not blank.
pub fn code(text: &str) -> impl Iterator<Item = &str> {
    tokens(text).filter(|own| !is_blank(own))
}

pub fn without_comments(text: &str) -> String {
    tokens(text).map(|token| if is_blank(token) { " " } else { token }).collect()
}

/// With their ends, and whole however comments and backslashes continue them.
pub fn lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length: usize = tokens(text).take_while(|own| *own != "\n").map(str::len).sum();
        let line;
        (line, text) = (!text.is_empty()).then(|| text.split_at(text.len().min(length + 1)))?;
        Some(line)
    })
}
