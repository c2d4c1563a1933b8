//! Finds in source text what a result depends on, and clang does not tell.
//!
//! clang lists no file that `__has_include` failed to find, and does not say that it used the time.
//! The search is for words, in comments and dead code too, so it can only find too much. Where
//! macros could hide a word or a name, it gives up.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::dependencies::Doubt;

const CLOCKS: [&[u8]; 3] = [b"__DATE__", b"__TIME__", b"__TIMESTAMP__"];
const TESTS: [&[u8]; 3] = [b"__has_include", b"__has_include_next", b"__has_embed"];

#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    /// Its headers are full of names such as `__h`, and paste none of them into a built-in macro.
    System,
    User,
}

impl Author {
    pub fn of(path: &Path) -> Self {
        const PLACES: [&str; 5] =
            ["/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/", "/lib64/"];
        let path = path.to_string_lossy();
        if PLACES.iter().any(|place| path.contains(place)) { Author::System } else { Author::User }
    }
}

/// The names that `text` tests for.
pub fn names_asked_for(text: &[u8], author: Author) -> Result<Vec<PathBuf>, Doubt> {
    let text = &without_splices(text)[..];
    let is_users = author == Author::User;
    if is_users && (contains(text, b"??/") || contains(text, b"??=")) {
        return Err("has trigraphs".to_owned());
    }
    let pastes = is_users && (contains(text, b"##") || contains(text, b"%:%:"));
    let mut names = Vec::new();
    for range in words(text) {
        let word = &text[range.clone()];
        let shown = || String::from_utf8_lossy(word);
        let before =
            || text[..range.start].rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        if word == b"dependency" && contains(before(), b"ragma") {
            return Err("compares the dates of files".to_owned());
        } else if word[0] != b'_' && !pastes {
            continue;
        } else if CLOCKS.contains(&word) {
            return Err(format!("uses {}", shown()));
        } else if TESTS.contains(&word) {
            match tested_name(before(), &text[range.end..], author) {
                Ok(name) => names.extend(name),
                Err(()) => return Err(format!("uses {} through a macro", shown())),
            }
        } else if is_users
            && let Some(whole) = CLOCKS.iter().chain(&TESTS).find(|it| is_part(word, it))
        {
            return Err(format!("may paste {} into {}", shown(), String::from_utf8_lossy(whole)));
        }
    }
    Ok(names)
}

/// Whether `word` is the start of a built-in macro's name, or the name with fewer underscores.
fn is_part(word: &[u8], whole: &[u8]) -> bool {
    word.len() > 2 && whole.starts_with(word)
        || word.len() + 4 >= whole.len() && contains(whole, word)
}

/// The operand of a test, given its line up to it and all that follows it. A mere mention, as in
/// `#ifdef __has_include`, has none.
fn tested_name(before: &[u8], after: &[u8], author: Author) -> Result<Option<PathBuf>, ()> {
    let mut earlier = words(before).map(|range| &before[range]);
    let (first, is_system) = (earlier.next(), author == Author::System);
    if let Some(b"ifdef" | b"ifndef" | b"elifdef" | b"defined" | b"define") =
        earlier.last().or(first)
    {
        return Ok(None);
    }
    let Some(operand) = after.trim_ascii_start().strip_prefix(b"(") else {
        // Otherwise it is in a comment, or another macro stands for it.
        let is_comment = || contains(before, b"//") && first != Some(b"define");
        return if is_system || is_comment() { Ok(None) } else { Err(()) };
    };
    let (end, rest) = match operand.trim_ascii_start() {
        [b'"', rest @ ..] => (b'"', rest),
        // In the body of a macro, the words between angle brackets may be macros themselves.
        [b'<', rest @ ..] if is_system || matches!(first, Some(b"if" | b"elif")) => (b'>', rest),
        _ => return Err(()),
    };
    let name = rest.split(|&byte| byte == end).next().unwrap_or_default();
    Ok(Some(OsStr::from_bytes(name).into()))
}

pub fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The places of the identifiers and numbers.
pub fn words(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].iter().position(|&byte| is_in_word(byte))?;
        end = start + text[start..].iter().take_while(|&&byte| is_in_word(byte)).count();
        Some(start..end)
    })
}

/// Joins each line that ends in a backslash to the next, as the preprocessor does first.
pub fn without_splices(text: &[u8]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(text.len());
    let mut pieces = text.split(|&byte| byte == b'\\');
    joined.extend(pieces.next().unwrap_or_default());
    for piece in pieces {
        let blanks = piece.iter().take_while(|byte| b" \t\x0b\x0c".contains(byte)).count();
        match &piece[blanks..] {
            [b'\r', b'\n', rest @ ..] | [b'\n', b'\r', rest @ ..] | [b'\n' | b'\r', rest @ ..] => {
                joined.extend(rest);
            }
            _ => {
                joined.push(b'\\');
                joined.extend(piece);
            }
        }
    }
    joined
}

pub fn contains(text: &[u8], part: &[u8]) -> bool {
    text.windows(part.len()).any(|window| window[0] == part[0] && window == part)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Result<Vec<PathBuf>, Doubt> {
        names_asked_for(text.as_bytes(), Author::User)
    }

    #[test]
    fn literal_names_are_found() {
        let text = "#ifdef __has_include\n\
                    #if defined(__has_include) && __has_include (<a/b.h>) || __has_inc\\\nlude(\"c.h\")\n\
                    #elif __has_embed(\"d\" limit(1))\n\
                    #define __has_include(x) 0\n\
                    #endif // __has_include\n\
                    for (int _ = 0; ; ) __DATE__S __##include";
        assert_eq!(names(text).unwrap(), ["a/b.h", "c.h", "d"].map(PathBuf::from));
    }

    #[test]
    fn whatever_could_hide_a_name_or_a_clock_is_a_doubt() {
        for text in [
            "char *when = __TIME__;",
            "__DA\\ \r\nTE__",
            "__DA??/\nTE__",
            "CAT(__TI, ME__)",
            "#define HIDDEN(name) __##name##__\nHIDDEN(TIME)",
            "#if __has_include(NAME)",
            "#if __has_include /**/ (<a.h>)",
            "#define HAS __has_include",
            "#define HAS(name) __has_include(<name>)",
            "#pragma GCC dependency \"other\"",
        ] {
            assert!(names(text).is_err(), "{text}");
        }
    }
}
