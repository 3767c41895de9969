//! Finding the YAML or JSON inside a paste: between fences, indented, quoted, or among a terminal's chatter.
//!
//! Lines are blanked and never removed, so that line numbers stay true. Nothing that looks like part of a document
//! is ever dropped: a broken file must stay an error.

use crate::content::terminal::without_terminal_codes;

/// `None` if there is nothing to take away.
pub fn salvage(text: &str) -> Option<String> {
    let plain = without_terminal_codes(text);
    let mut lines: Vec<String> = plain.lines().map(with_plain_indent).collect();
    if lines.iter().any(|line| is_fence(line)) {
        let mut inside = false;
        for line in &mut lines {
            let fence = is_fence(line);
            inside ^= fence;
            if fence || !inside {
                *line = if fence && inside { FENCE.to_owned() } else { String::new() };
            }
        }
    }
    let blocks: Vec<String> = lines.split_mut(|line| line == FENCE).map(block).collect::<Option<_>>()?;
    let is_json = blocks.iter().all(|block| block.trim().is_empty() || block.trim_start().starts_with('{'));
    let cleaned = blocks.join(if is_json { "\n" } else { "---\n" });
    (cleaned != text && !cleaned.trim().is_empty()).then_some(cleaned)
}

/// Stands for an opening fence; no real line holds a NUL.
const FENCE: &str = "\0";

fn is_fence(line: &str) -> bool {
    let line = line.trim_start_matches('>').trim();
    let is_jira = (line.starts_with("{code") || line.starts_with("{noformat")) && line.ends_with('}');
    is_jira || line.starts_with("```") || line.starts_with("~~~")
}

/// Browsers turn indentation into no-break spaces.
fn with_plain_indent(line: &str) -> String {
    let content = line.trim_start_matches([' ', '\u{a0}']);
    " ".repeat(line[..line.len() - content.len()].chars().count()) + content.trim_end_matches('\r')
}

fn is_start(line: &str) -> bool {
    let keys = ["apiVersion:", "kind:", "metadata:", "items:", "ignition:", "- apiVersion:"];
    matches!(line, "{" | "---") || ["{\"", "{ \""].iter().chain(&keys).any(|start| line.starts_with(start))
}

/// Whether a line could belong to a document.
fn is_structure(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', '>']).trim_start_matches("- ");
    let is_key =
        |key: &str| key.starts_with(|c: char| c.is_ascii_lowercase()) && key.chars().all(|c| c.is_ascii_alphanumeric());
    let is_setting =
        line.split_once(':').is_some_and(|(key, rest)| is_key(key) && (rest.is_empty() || rest.starts_with(' ')));
    !is_chatter(line) && (is_setting || line.starts_with(['"', '{', '}', ']']))
}

/// What a shell or `oc debug` prints.
fn is_chatter(line: &str) -> bool {
    const STARTS: [&str; 13] = [
        "$",
        "%",
        "❯",
        "➜",
        "PS ",
        "sh-",
        "bash-",
        "Removing debug pod",
        "Starting pod/",
        "error: ",
        "warning: ",
        "Connection to ",
        "logout",
    ];
    let line = line.trim();
    let prompt = line.split(['$', '#', '%', '>']).next().filter(|prompt| prompt.len() < line.len());
    line.is_empty()
        || line == "exit"
        || STARTS.iter().any(|start| line.starts_with(start))
        || prompt.is_some_and(|prompt| {
            (prompt.contains('@') || prompt.contains(":\\")) && !prompt.contains(": ") && !prompt.contains('"')
        })
}

/// One stretch of lines with everything around its document blanked; `None` if that would drop too much.
fn block(lines: &mut [String]) -> Option<String> {
    let margin_of = |line: &str| line.len() - line.trim_start_matches([' ', '\t', '>']).len();
    let Some(start) = lines.iter().position(|line| is_start(line[margin_of(line)..].trim_end())) else {
        return (!lines.iter().any(|line| is_structure(line))).then(|| "\n".repeat(lines.len()));
    };
    if lines[..start].iter().any(|line| is_structure(line)) {
        return None;
    }
    let margin = lines[start][..margin_of(&lines[start])].to_owned();
    let inside = |line: &'_ String| {
        line.strip_prefix(&margin)
            .or((line.trim_end() == margin.trim_end() || line.trim().is_empty()).then_some(""))
            .map(str::to_owned)
    };
    let mut body: Vec<String> = lines[start..].iter().map_while(inside).collect();
    if body[0].starts_with('{') {
        // JSON shows its own end, and a prompt may follow on the same line.
        let rest: Vec<String> =
            lines[start..].iter().map(|line| inside(line).unwrap_or_else(|| line.clone())).collect();
        let joined = rest.join("\n");
        let (json, after) = joined.split_at(json_end(&joined)?);
        let is_only_chatter = !after.lines().any(is_structure) && !after.trim_start().starts_with(',');
        return is_only_chatter
            .then(|| format!("{}{json}{}\n", "\n".repeat(start), "\n".repeat(after.matches('\n').count())));
    }
    if lines[start + body.len()..].iter().any(|line| is_structure(line)) {
        return None;
    }
    while body.pop_if(|line| !line.starts_with(' ') && is_chatter(line)).is_some() {}
    Some(format!("{}{}{}", "\n".repeat(start), body.join("\n"), "\n".repeat(lines.len() - start - body.len() + 1)))
}

/// The end of the last of the JSON values with which `text` begins.
fn json_end(text: &str) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    let mut end = None;
    while text[end.unwrap_or(0)..].trim_start().starts_with('{') && values.next()?.is_ok() {
        end = Some(values.byte_offset());
    }
    end
}

#[cfg(test)]
mod tests {
    use super::super::documents;
    use super::*;

    const YAML: &str = "apiVersion: v1\nkind: A\ndata:\n  a: |\n    x\n\n    y\n";
    const JSON: &str = "{\n  \"apiVersion\": \"v1\", \"kind\": \"A\",\n  \"data\": {\"a\": \"x\\n\\ny\\n\"}\n}";

    fn with_margin(text: &str, margin: &str) -> String {
        text.lines().map(|line| format!("{margin}{line}").trim_end().to_owned() + "\n").collect()
    }

    #[test]
    fn pastes_give_the_clean_document_on_its_own_line() {
        for (pasted, line) in [
            (
                format!(
                    "Starting pod/a-debug ...\r\nTo use host binaries, run `chroot /host`\r\n{JSON}\r\nRemoving debug pod ...\r\n"
                ),
                4,
            ),
            (format!("sh-4.4# cat a.json\n{JSON}sh-4.4# exit\n"), 3),
            (format!("[core@a ~]$ oc get a -o yaml\n{YAML}[core@a ~]$ "), 2),
            (format!("See this:\n```yaml\n{YAML}```\nThanks!\n"), 3),
            (format!("{{code:json}}\n{JSON}\n{{code}}\n"), 3),
            (format!("Here it is:\n\n{}\nAny idea?\n", with_margin(YAML, "    ")), 3),
            (format!("They wrote\n{}", with_margin(YAML, "> ")), 2),
            (with_margin(YAML, "\t"), 1),
            (format!("\x1b[1m$ cat a\x1b[0m\n{}", YAML.replace("  ", "\u{a0} ")), 2),
        ] {
            let found = documents(&salvage(&pasted).unwrap());
            assert_eq!(found.errors, [], "{pasted}");
            let tree = found.trees.iter().find(|tree| !tree.is_null()).unwrap();
            assert_eq!((tree, tree.line), (&documents(YAML).trees[0], line), "{pasted}");
        }
    }

    #[test]
    fn broken_documents_stay_broken() {
        for broken in [
            format!("spec:\n  a: [\n{YAML}"),
            format!("{YAML}this is not yaml\n"),
            format!("{JSON},\n\"b\": 1}}\n"),
            format!("{JSON}\n{{\"b\": "),
            format!("{}status: {{}}\n", with_margin(YAML, "  ")),
        ] {
            assert!(salvage(&broken).is_none_or(|text| !documents(&text).errors.is_empty()), "{broken}");
        }
    }
}
