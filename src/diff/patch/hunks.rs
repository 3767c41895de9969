//! The lines of a normal or unified diff, also when a ticket has folded it into one line.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Old,
    New,
    Both,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub sign: Sign,
    pub text: String,
}

/// Lines that follow each other in the two files.
pub type Hunk = Vec<Line>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Normal,
    Unified,
}

impl Dialect {
    fn sign(self, marker: &str) -> Option<Sign> {
        match (self, marker) {
            (Self::Normal, "<") | (Self::Unified, "-") => Some(Sign::Old),
            (Self::Normal, ">") | (Self::Unified, "+") => Some(Sign::New),
            _ => None,
        }
    }
}

/// `118c118`, `3,4d2`.
fn is_command(word: &str) -> bool {
    let is_range = |range: &str| range.split(',').all(|number| number.parse::<u32>().is_ok());
    word.split_once(['a', 'c', 'd']).is_some_and(|(old, new)| is_range(old) && is_range(new))
}

/// What stands before each hunk.
fn is_heading(word: &str) -> bool {
    word == "@@" || is_command(word)
}

fn is_fence(word: &str) -> bool {
    word.starts_with("```") || word.starts_with("{code") || word == "{noformat}"
}

pub fn parse(text: &str) -> Vec<Hunk> {
    let text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace('\u{a0}', " ");
    let words: Vec<&str> = text.split_whitespace().collect();
    let is_unified = words.windows(2).any(|pair| pair[0] == "@@" && pair[1].starts_with('-'));
    let is_normal = words.windows(2).any(|pair| {
        is_command(pair[0]) && matches!(pair[1], "<" | ">") || pair == ["---", ">"] || pair == ["<", "source:"]
    });
    let has_added_source = words.windows(2).any(|pair| pair[0] == "+" && pair[1].trim_matches(['"', ':']) == "source");
    let dialect = match () {
        () if is_normal && !is_unified => Dialect::Normal,
        () if is_unified || has_added_source => Dialect::Unified,
        () => return Vec::new(),
    };
    let mut hunks = by_lines(&text, dialect);
    if hunks.is_empty() || text.lines().any(|line| is_folded(line, dialect)) {
        hunks = unfolded(&words, dialect);
    }
    hunks.retain(|hunk| hunk.iter().any(|line| line.sign != Sign::Both));
    hunks
}

/// Whether a line goes on with what a diff would have put on the next.
fn is_folded(line: &str, dialect: Dialect) -> bool {
    let words: Vec<&str> = line.split_whitespace().collect();
    words.windows(3).any(|three| match dialect {
        Dialect::Normal => three[1..] == ["---", ">"] || is_command(three[0]) && dialect.sign(three[1]).is_some(),
        Dialect::Unified => three[1] == "+" && three[0].contains("data:"),
    })
}

fn by_lines(text: &str, dialect: Dialect) -> Vec<Hunk> {
    // A ticket or a mail may have indented the whole.
    let opens_hunk = |line: &&str| line.split_whitespace().next().is_some_and(is_heading);
    let is_marked = |line: &&str| line.trim_start().get(..1).is_some_and(|marker| dialect.sign(marker).is_some());
    let indent = |line: &str| line.len() - line.trim_start().len();
    let heading = text.lines().find(opens_hunk);
    let margin = heading.map(indent).or_else(|| text.lines().filter(is_marked).map(indent).min()).unwrap_or(0);
    let mut hunks = vec![Hunk::new()];
    // Prose has dashes and quotes too, so after a line of it only a heading begins a hunk.
    let mut is_prose = heading.is_some();
    for line in text.lines().map(|line| line.get(margin..).unwrap_or_default()) {
        let is_header = line.starts_with("--- ") || line.starts_with("+++ ");
        let (marker, rest) = line.split_at_checked(1).unwrap_or((" ", ""));
        let sign = match dialect {
            _ if line.trim_end() == "---" || marker == "\\" => continue,
            _ if is_header || is_prose => None,
            Dialect::Unified if marker == " " => Some(Sign::Both),
            _ => dialect.sign(marker),
        };
        let text = if dialect == Dialect::Normal { rest.strip_prefix(' ').unwrap_or(rest) } else { rest };
        match (sign, hunks.last_mut()) {
            (Some(sign), Some(hunk)) => hunk.push(Line { sign, text: text.to_owned() }),
            _ => {
                is_prose = heading.is_some() && !opens_hunk(&line);
                hunks.push(Hunk::new());
            }
        }
    }
    hunks.retain(|hunk| hunk.iter().any(|line| line.sign != Sign::Both));
    hunks
}

fn is_key(word: &str) -> bool {
    word.strip_suffix(':').is_some_and(|key| key.trim_matches('"').bytes().all(|byte| byte.is_ascii_alphabetic()))
}

/// Folding loses where lines end. One is taken to end at the next marker, or after the one word that follows its key.
fn unfolded(words: &[&str], dialect: Dialect) -> Vec<Hunk> {
    let (mut hunks, mut hunk) = (Vec::new(), Vec::<(Sign, Vec<&str>)>::new());
    let mut rest = words.iter().copied().peekable();
    let mut is_prose = words.iter().any(|word| is_fence(word) || is_heading(word));
    while let Some(word) = rest.next() {
        if is_fence(word) || is_heading(word) {
            is_prose = is_fence(word) && !is_prose;
            hunks.push(std::mem::take(&mut hunk));
            continue;
        } else if is_prose {
            continue;
        }
        let open = hunk.last_mut().filter(|(_, own)| !matches!(own[..], [.., key, _] if is_key(key)));
        let begins_entry = word == "-" && rest.peek() == Some(&"contents:");
        match (dialect.sign(word), open) {
            _ if word == "---" => {}
            (Some(_), Some((_, own))) if own.is_empty() => own.push(word),
            (Some(sign), _) if !begins_entry => hunk.push((sign, Vec::new())),
            (None, Some((_, own))) if !is_key(word) || own.iter().all(|word| *word == "-") => {
                own.push(word.trim_end_matches('`'));
            }
            _ => hunk.push((Sign::Both, vec![word])),
        }
    }
    hunks.push(hunk);
    // The indent is gone too, so all that is known of an entry's extent is that its contents come first.
    let line = |(sign, words): (Sign, Vec<&str>)| {
        let indent = if words.first() == Some(&"-") || words.contains(&"\"contents\":") { "" } else { "  " };
        Line { sign, text: format!("{indent}{}", words.join(" ")) }
    };
    hunks.into_iter().map(|hunk| hunk.into_iter().map(line).collect()).collect()
}
