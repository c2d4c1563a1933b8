//! Reads words, strings and punctuation. A line's end is significant, except inside brackets.

use std::borrow::Cow;

use super::is_word_char;
use super::literal::parse_type;
use crate::{Code, Diagnostic, Frame, Result, Type};

#[derive(Clone)]
pub struct Cursor<'t> {
    file: &'t str,
    rest: &'t str,
    pub line: u32,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str, file: &'t str) -> Self {
        let mut cursor = Cursor { file, rest: text.trim_start_matches('\u{feff}'), line: 1 };
        cursor.advance(0);
        cursor.skip_lines();
        cursor
    }

    pub fn frame(&self, line: u32) -> Frame {
        let (file, method) = (self.file.to_owned(), String::new());
        Frame { file, method, line: Some(line), bytecode_index: None }
    }

    pub fn error_at(&self, line: u32, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Code::IrSyntax, message).with_frames(vec![self.frame(line)])
    }

    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.error_at(self.line, message)
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = match (self.peek_word(), self.rest.chars().next()) {
            (_, None) => "the end of the file".to_owned(),
            (_, Some('\n')) => "the end of the line".to_owned(),
            ("", Some(other)) => format!("`{}`", other.escape_debug()),
            (word, _) => format!("`{word:.40}`"),
        };
        self.error(format!("expected {what}, found {found}"))
    }

    /// Passes `length` bytes, and then any blanks and comment.
    fn advance(&mut self, length: usize) {
        self.rest = self.rest[length..].trim_start_matches([' ', '\t', '\r']);
        if self.rest.starts_with(';') {
            self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
        }
    }

    fn skip_lines(&mut self) {
        while self.eat("\n") {
            self.line = self.line.saturating_add(1);
        }
    }

    pub fn at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn at_line_end(&self) -> bool {
        self.at_end() || self.sees("\n")
    }

    /// Moves to the next line that has anything on it.
    pub fn end_line(&mut self) -> Result<()> {
        if !self.at_line_end() {
            return Err(self.expected("the end of the line"));
        }
        self.skip_lines();
        Ok(())
    }

    pub fn sees(&self, punctuation: &str) -> bool {
        self.rest.starts_with(punctuation)
    }

    pub fn eat(&mut self, punctuation: &str) -> bool {
        let seen = self.sees(punctuation);
        if seen {
            self.advance(punctuation.len());
        }
        seen
    }

    pub fn expect(&mut self, punctuation: &str) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("`{punctuation}`"))) }
    }

    pub fn peek_word(&self) -> &'t str {
        &self.rest[..self.rest.find(|c| !is_word_char(c)).unwrap_or(self.rest.len())]
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    /// Takes the next word if `read` accepts it.
    pub fn try_word<T>(&mut self, read: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        let word = Some(self.peek_word()).filter(|word| !word.is_empty())?;
        read(word).inspect(|_| self.advance(word.len()))
    }

    pub fn word<T>(&mut self, what: &str, read: impl FnOnce(&'t str) -> Option<T>) -> Result<T> {
        self.try_word(read).ok_or_else(|| self.expected(what))
    }

    pub fn number<T: std::str::FromStr>(&mut self, what: &str) -> Result<T> {
        self.word(what, |word| word.parse().ok())
    }

    pub fn ty(&mut self) -> Result<Type> {
        self.word("a type", parse_type)
    }

    /// A word or a quoted string, either of which may follow an `@`.
    pub fn name(&mut self) -> Result<Cow<'t, str>> {
        self.eat("@");
        if self.sees("\"") {
            self.string().map(Cow::Owned)
        } else {
            self.word("a name", |word| Some(word.into()))
        }
    }

    fn string(&mut self) -> Result<String> {
        let mut text = String::new();
        let mut chars = self.rest[1..].chars();
        loop {
            text.push(match chars.next() {
                None | Some('\n') => return Err(self.error("this string has no closing quote")),
                Some('"') => break,
                Some('\\') => unescape(&mut chars)
                    .ok_or_else(|| self.error("this string has an unknown escape"))?,
                Some(plain) => plain,
            });
        }
        self.advance(self.rest.len() - chars.as_str().len());
        Ok(text)
    }

    /// Items with commas between them, up to the bracket `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.skip_lines();
        while !self.eat(close) {
            items.push(item(self)?);
            self.skip_lines();
            if !self.sees(close) && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            self.skip_lines();
        }
        Ok(items)
    }
}

/// Reads what follows a backslash, as Rust writes it.
fn unescape(chars: &mut std::str::Chars) -> Option<char> {
    Some(match chars.next()? {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        '0' => '\0',
        same @ ('\\' | '"' | '\'') => same,
        'u' => {
            let (digits, rest) = chars.as_str().strip_prefix('{')?.split_once('}')?;
            *chars = rest.chars();
            char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
        }
        _ => return None,
    })
}
