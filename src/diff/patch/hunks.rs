//! Splits a normal or unified diff into its hunks, even if it is folded: a ticket has removed its line breaks.
//!
//! No library reads a folded diff. The guesses here rely on the diff being one of two MachineConfigs, whose file
//! entries have the keys `contents` and `source`, and a `data:` URL.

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

/// One run of changed lines, with its context.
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
    let Some(format) = detect_diff_format(&words) else { return Vec::new() };
    let mut hunks = parse_lines(&text, format);
    if hunks.is_empty() || text.lines().any(|line| is_folded(line, format)) {
        hunks = parse_folded(&words, format);
    }
    hunks.retain(|hunk| hunk.iter().any(|line| line.side != LineSide::Both));
    hunks
}

/// Guesses the format of the diff from neighbouring words. Returns `None` if the words hold no diff.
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

/// Whether `line` holds several lines of a diff, joined together.
fn is_folded(line: &str, format: DiffFormat) -> bool {
    let words: Vec<&str> = line.split_whitespace().collect();
    words.windows(3).any(|words| match format {
        DiffFormat::Normal => {
            let has_marker_after_command =
                is_normal_diff_command(words[0]) && format.side_of_marker(words[1]).is_some();
            has_marker_after_command || words[1..] == ["---", ">"]
        }
        DiffFormat::Unified => words[1] == "+" && words[0].contains("data:"),
    })
}

fn opens_hunk(line: &str) -> bool {
    line.split_whitespace().next().is_some_and(is_hunk_heading)
}

fn indent_width(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// Returns by how much a ticket or a mail has indented the whole diff.
fn margin_width(text: &str, format: DiffFormat) -> usize {
    if let Some(heading) = text.lines().find(|line| opens_hunk(line)) {
        return indent_width(heading);
    }
    let has_marker =
        |line: &&str| line.trim_start().get(..1).is_some_and(|start| format.side_of_marker(start).is_some());
    text.lines().filter(has_marker).map(indent_width).min().unwrap_or(0)
}

/// Parses a diff that still has its line breaks.
fn parse_lines(text: &str, format: DiffFormat) -> Vec<DiffHunk> {
    let has_headings = text.lines().any(opens_hunk);
    let margin = margin_width(text, format);
    let mut hunks = vec![DiffHunk::new()];
    // Prose has dashes and quotes too, so after a line of it only a heading begins a hunk.
    let mut is_in_prose = has_headings;
    for line in text.lines().map(|line| line.get(margin..).unwrap_or_default()) {
        let is_header = line.starts_with("--- ") || line.starts_with("+++ ");
        let (marker, rest) = line.split_at_checked(1).unwrap_or((" ", ""));
        // Neither the separator of a normal diff nor "\ No newline at end of file" is a line of either file.
        if line.trim_end() == "---" || marker == "\\" {
            continue;
        }
        let side = match format {
            _ if is_header || is_in_prose => None,
            DiffFormat::Unified if marker == " " => Some(LineSide::Both),
            _ => format.side_of_marker(marker),
        };
        let text = if format == DiffFormat::Normal { rest.strip_prefix(' ').unwrap_or(rest) } else { rest };
        match (side, hunks.last_mut()) {
            (Some(side), Some(hunk)) => hunk.push(DiffLine { side, text: text.to_owned() }),
            _ => {
                is_in_prose = has_headings && !opens_hunk(line);
                hunks.push(DiffHunk::new());
            }
        }
    }
    hunks.retain(|hunk| hunk.iter().any(|line| line.side != LineSide::Both));
    hunks
}

/// Whether `word` is a key of YAML or JSON, with its colon.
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

    /// Rebuilds the lost indentation: a dash or the key `"contents"` begins a file entry, and other lines are indented.
    fn into_line(self) -> DiffLine {
        let begins_entry = self.words.first() == Some(&"-") || self.words.contains(&"\"contents\":");
        let indent = if begins_entry { "" } else { "  " };
        DiffLine { side: self.side, text: format!("{indent}{}", self.words.join(" ")) }
    }
}

/// Parses a diff that has lost its line breaks. A line is taken to end at the next marker, or after the one word that
/// follows its key.
fn parse_folded(words: &[&str], format: DiffFormat) -> Vec<DiffHunk> {
    let mut hunks = Vec::new();
    let mut hunk: Vec<FoldedLine<'_>> = Vec::new();
    let mut rest = words.iter().copied().peekable();
    let mut is_in_prose = words.iter().any(|word| is_code_fence(word) || is_hunk_heading(word));
    while let Some(word) = rest.next() {
        if is_code_fence(word) || is_hunk_heading(word) {
            // A fence switches between prose and diff, and a heading always begins the diff.
            is_in_prose = is_code_fence(word) && !is_in_prose;
            hunks.push(std::mem::take(&mut hunk));
            continue;
        } else if is_in_prose {
            continue;
        }
        let open_line = hunk.last_mut().filter(|line| !line.is_complete());
        let begins_entry = word == "-" && rest.peek() == Some(&"contents:");
        match (format.side_of_marker(word), open_line) {
            _ if word == "---" => {}
            // A marker straight after another is text, such as the dash of a list entry.
            (Some(_), Some(line)) if line.words.is_empty() => line.words.push(word),
            (Some(side), _) if !begins_entry => hunk.push(FoldedLine { side, words: Vec::new() }),
            (None, Some(line)) if line.accepts(word) => line.words.push(word.trim_end_matches('`')),
            // Any other word begins a line of context.
            _ => hunk.push(FoldedLine { side: LineSide::Both, words: vec![word] }),
        }
    }
    hunks.push(hunk);
    hunks.into_iter().map(|hunk| hunk.into_iter().map(FoldedLine::into_line).collect()).collect()
}
