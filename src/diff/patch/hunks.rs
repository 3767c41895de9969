//! This file splits a normal or unified diff into its hunks, even if a ticket has folded it into one line.

/// Which of the two compared files a line of a diff is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineSide {
    Old,
    New,
    Both,
}

/// One line of a diff, without its marker.
#[derive(Clone, Debug)]
pub struct DiffLine {
    pub side: LineSide,
    pub text: String,
}

/// Lines that follow each other in the two files.
pub type DiffHunk = Vec<DiffLine>;

/// The output formats of `diff`: the normal one marks lines with `<` and `>`, and the unified one with `-` and `+`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum DiffFormat {
    Normal,
    Unified,
}

impl DiffFormat {
    fn side_of_marker(self, marker: &str) -> Option<LineSide> {
        match (self, marker) {
            (Self::Normal, "<") | (Self::Unified, "-") => Some(LineSide::Old),
            (Self::Normal, ">") | (Self::Unified, "+") => Some(LineSide::New),
            _ => None,
        }
    }
}

/// Whether `word` opens a hunk of a normal diff, as `118c118` and `3,4d2` do.
fn is_normal_diff_command(word: &str) -> bool {
    let is_range = |range: &str| range.split(',').all(|number| number.parse::<u32>().is_ok());
    word.split_once(['a', 'c', 'd']).is_some_and(|(old, new)| is_range(old) && is_range(new))
}

/// Whether `word` opens a hunk in either format.
fn is_hunk_heading(word: &str) -> bool {
    word == "@@" || is_normal_diff_command(word)
}

/// Whether `word` opens or closes a block of code in Markdown or Jira.
fn is_code_fence(word: &str) -> bool {
    word.starts_with("```") || word.starts_with("{code") || word == "{noformat}"
}

/// Returns the hunks of the diff in `text`, which may have prose around it. There are none if it holds no diff.
pub fn parse(text: &str) -> Vec<DiffHunk> {
    let text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace('\u{a0}', " ");
    let words: Vec<&str> = text.split_whitespace().collect();
    let Some(dialect) = detect_diff_format(&words) else { return Vec::new() };
    let mut hunks = parse_lines(&text, dialect);
    if hunks.is_empty() || text.lines().any(|line| is_folded(line, dialect)) {
        hunks = parse_folded(&words, dialect);
    }
    hunks.retain(|hunk| hunk.iter().any(|line| line.side != LineSide::Both));
    hunks
}

/// Whether a line goes on with what a diff would have put on the next.
fn detect_diff_format(words: &[&str]) -> Option<DiffFormat> {
    let has_pair = |test: fn(&str, &str) -> bool| words.windows(2).any(|pair| test(pair[0], pair[1]));
    if has_pair(|first, second| first == "@@" && second.starts_with('-')) {
        Some(DiffFormat::Unified)
    } else if has_pair(suggests_normal_diff) {
        Some(DiffFormat::Normal)
    } else if has_pair(|first, second| first == "+" && second.trim_matches(['"', ':']) == "source") {
        Some(DiffFormat::Unified)
    } else {
        None
    }
}

/// Whether two neighbouring words are typical of a normal diff.
fn suggests_normal_diff(first: &str, second: &str) -> bool {
    let opens_hunk = is_normal_diff_command(first) && matches!(second, "<" | ">");
    opens_hunk || matches!((first, second), ("---", ">") | ("<", "source:"))
}

/// Whether `line` goes on with what a diff would have put on the next line.
fn is_folded(line: &str, dialect: DiffFormat) -> bool {
    let words: Vec<&str> = line.split_whitespace().collect();
    words.windows(3).any(|three| match dialect {
        DiffFormat::Normal => {
            let has_marker_after_command =
                is_normal_diff_command(three[0]) && dialect.side_of_marker(three[1]).is_some();
            has_marker_after_command || three[1..] == ["---", ">"]
        }
        DiffFormat::Unified => three[1] == "+" && three[0].contains("data:"),
    })
}

/// Parses a diff that still has its line breaks.
fn parse_lines(text: &str, dialect: DiffFormat) -> Vec<DiffHunk> {
    // A ticket or a mail may have indented the whole.
    let opens_hunk = |line: &&str| line.split_whitespace().next().is_some_and(is_hunk_heading);
    let is_marked =
        |line: &&str| line.trim_start().get(..1).is_some_and(|marker| dialect.side_of_marker(marker).is_some());
    let indent = |line: &str| line.len() - line.trim_start().len();
    let heading = text.lines().find(opens_hunk);
    let margin = heading.map(indent).or_else(|| text.lines().filter(is_marked).map(indent).min()).unwrap_or(0);
    let mut hunks = vec![DiffHunk::new()];
    // Prose has dashes and quotes too, so after a line of it only a heading begins a hunk.
    let mut is_prose = heading.is_some();
    for line in text.lines().map(|line| line.get(margin..).unwrap_or_default()) {
        let is_header = line.starts_with("--- ") || line.starts_with("+++ ");
        let (marker, rest) = line.split_at_checked(1).unwrap_or((" ", ""));
        let sign = match dialect {
            _ if line.trim_end() == "---" || marker == "\\" => continue,
            _ if is_header || is_prose => None,
            DiffFormat::Unified if marker == " " => Some(LineSide::Both),
            _ => dialect.side_of_marker(marker),
        };
        let text = if dialect == DiffFormat::Normal { rest.strip_prefix(' ').unwrap_or(rest) } else { rest };
        match (sign, hunks.last_mut()) {
            (Some(sign), Some(hunk)) => hunk.push(DiffLine { side: sign, text: text.to_owned() }),
            _ => {
                is_prose = heading.is_some() && !opens_hunk(&line);
                hunks.push(DiffHunk::new());
            }
        }
    }
    hunks.retain(|hunk| hunk.iter().any(|line| line.side != LineSide::Both));
    hunks
}

fn is_key(word: &str) -> bool {
    word.strip_suffix(':').is_some_and(|key| key.trim_matches('"').bytes().all(|byte| byte.is_ascii_alphabetic()))
}

/// A line of a folded diff, while its words are being collected.
struct FoldedLine<'a> {
    side: LineSide,
    words: Vec<&'a str>,
}

impl FoldedLine<'_> {
    /// Whether the line already ends in a key and its value.
    fn is_complete(&self) -> bool {
        matches!(self.words[..], [.., key, _] if is_key(key))
    }

    /// Whether `word` continues this line. A key begins a new line, unless it follows the dash of a list entry.
    fn accepts(&self, word: &str) -> bool {
        !is_key(word) || self.words.iter().all(|earlier| *earlier == "-")
    }

    /// The indentation is lost too, so all that is known of an entry's extent is that its contents come first.
    fn into_line(self) -> DiffLine {
        let begins_entry = self.words.first() == Some(&"-") || self.words.contains(&"\"contents\":");
        let indent = if begins_entry { "" } else { "  " };
        DiffLine { side: self.side, text: format!("{indent}{}", self.words.join(" ")) }
    }
}

/// Parses a diff that has lost its line breaks. A line is taken to end at the next marker, or after the one word that
/// follows its key.
fn parse_folded(words: &[&str], dialect: DiffFormat) -> Vec<DiffHunk> {
    let mut hunks = Vec::new();
    let mut hunk: Vec<FoldedLine<'_>> = Vec::new();
    let mut rest = words.iter().copied().peekable();
    let mut is_prose = words.iter().any(|word| is_code_fence(word) || is_hunk_heading(word));
    while let Some(word) = rest.next() {
        if is_code_fence(word) || is_hunk_heading(word) {
            is_prose = is_code_fence(word) && !is_prose;
            hunks.push(std::mem::take(&mut hunk));
            continue;
        } else if is_prose {
            continue;
        }
        let open_line = hunk.last_mut().filter(|line| !line.is_complete());
        let begins_entry = word == "-" && rest.peek() == Some(&"contents:");
        match (dialect.side_of_marker(word), open_line) {
            _ if word == "---" => {}
            // A marker straight after another is text, such as the dash of a list entry.
            (Some(_), Some(line)) if line.words.is_empty() => line.words.push(word),
            (Some(side), _) if !begins_entry => hunk.push(FoldedLine { side, words: Vec::new() }),
            (None, Some(line)) if line.accepts(word) => line.words.push(word.trim_end_matches('`')),
            _ => hunk.push(FoldedLine { side: LineSide::Both, words: vec![word] }),
        }
    }
    hunks.push(hunk);
    hunks.into_iter().map(|hunk| hunk.into_iter().map(FoldedLine::into_line).collect()).collect()
}
