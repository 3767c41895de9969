//! Finds the things that an error of a joining machine is about: its URL, manifest, path, device or image.
//!
//! Each pattern admits only the characters of a name, since the result may become a word of a shell command.

use jiff::Timestamp;

use super::url::ConfigUrl;
use super::{JoinError, JoinTask};
use crate::content::secrets::InputText;
use crate::logs::log::step::first_render_name;
use crate::logs::pattern::LazyPattern;
use crate::model::paths;

/// The time at which a machine rejected a certificate, and the end of its validity that the time lies beyond.
pub struct RejectedValidity {
    pub machine_time: Timestamp,
    pub limit: Timestamp,
}

impl JoinError {
    pub fn has_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.message.text.contains(phrase) || self.detail.contains(phrase))
    }

    fn find(&self, pattern: &LazyPattern) -> Option<String> {
        pattern.first_group(self.message.text.for_parsing()).or_else(|| pattern.first_group(&self.detail))
    }

    /// Returns the URL that Ignition was fetching.
    pub fn url(&self) -> Option<ConfigUrl> {
        if let JoinTask::Fetch(Some(url)) = &self.task { ConfigUrl::find(url) } else { None }
    }

    /// Returns the name that could not be resolved.
    pub fn unresolved_name(&self) -> Option<InputText> {
        static NAME: LazyPattern = LazyPattern::new(r"lookup (\w[\w.-]*)");
        self.find(&NAME).map(InputText::from)
    }

    /// Returns the address of the resolver that was asked.
    pub fn resolver(&self) -> Option<InputText> {
        static RESOLVER: LazyPattern = LazyPattern::new(r"lookup \S+ on \[?([0-9a-f:.]+?)\]?:53\b");
        self.find(&RESOLVER).map(InputText::from)
    }

    /// Returns the address and the port to which a connection failed.
    pub fn dialled_address(&self) -> Option<InputText> {
        static ADDRESS: LazyPattern = LazyPattern::new(r"dial tcp ([\[\]0-9a-f:.]+:\d+)");
        self.find(&ADDRESS).map(InputText::from)
    }

    /// Returns the names for which the server's certificate is valid.
    pub fn certified_names(&self) -> Option<InputText> {
        static NAMES: LazyPattern = LazyPattern::new(r"is valid for (.+?), not\s");
        self.find(&NAMES).map(InputText::from)
    }

    pub fn rejected_validity(&self) -> Option<RejectedValidity> {
        static TIMES: LazyPattern = LazyPattern::new(r"current time (\S+) is (?:before|after) ([\w:+-]+)");
        let [machine_time, limit] = TIMES.groups(self.message.text.for_parsing()).into_iter().next()?[..] else {
            return None;
        };
        Some(RejectedValidity { machine_time: machine_time.parse().ok()?, limit: limit.parse().ok()? })
    }

    /// Returns the name, without a directory, of the manifest that the bootstrap host rejects.
    pub fn manifest(&self) -> Option<String> {
        static FILE: LazyPattern =
            LazyPattern::new(r"/etc/mcc/bootstrap/([\w.@+-]*\w)|([\w.@+-]+\.(?:yaml|yml|json))\b");
        match &self.task {
            JoinTask::CreateManifest(file) => Some(file.clone()),
            _ => self.find(&FILE),
        }
    }

    /// Returns the line of the manifest at which its YAML is broken.
    pub fn manifest_line(&self) -> Option<String> {
        static LINE: LazyPattern = LazyPattern::new(r"yaml: line (\d+)");
        self.find(&LINE)
    }

    /// Returns the kind and the `apiVersion` that the API server does not know.
    pub fn unknown_kind(&self) -> Option<(&str, &str)> {
        static KIND: LazyPattern = LazyPattern::new(r#"no matches for kind "([\w-]*)" in version "([\w./-]*)""#);
        let [kind, api_version] = KIND.groups(self.message.text.for_parsing()).into_iter().next()?[..] else {
            return None;
        };
        Some((kind, api_version))
    }

    pub fn render(&self) -> Option<String> {
        first_render_name(self.message.text.for_parsing())
    }

    /// Returns the path that Ignition could not write, as a config names it. Ignition works below `/sysroot`, and has
    /// followed the links by which CoreOS keeps some directories in `/var`.
    pub fn written_path(&self) -> Option<String> {
        static PATH: LazyPattern = LazyPattern::new(r#""/sysroot(/[^"\n]+)"|/sysroot(/[^\s:"]+)"#);
        const LINKED_DIRECTORIES: [(&str, &str); 4] =
            [("/var/usrlocal", "/usr/local"), ("/var/opt", "/opt"), ("/var/home", "/home"), ("/var/roothome", "/root")];
        // The failed operation names the file, where the error itself may name only a temporary one.
        let path = PATH.first_group(&self.detail).or_else(|| self.find(&PATH))?;
        let linked = LINKED_DIRECTORIES.iter().find(|(target, _)| paths::is_below(&path, target));
        Some(linked.map_or_else(|| path.clone(), |(target, link)| path.replacen(target, link, 1)))
    }

    pub fn unit(&self) -> Option<String> {
        static UNIT: LazyPattern = LazyPattern::new(r#"(?:unit|enabled for|disabled for) "([\w@:.\\-]+)""#);
        self.find(&UNIT)
    }

    /// Returns the user or the group that Ignition could not find or create.
    pub fn account(&self) -> Option<InputText> {
        static ACCOUNT: LazyPattern = LazyPattern::new(r#"(?:user|group) "([\w.$-]+)""#);
        self.find(&ACCOUNT).map(InputText::from)
    }

    /// Returns the device that Ignition could not set up. Of several, it is the one whose unit has timed out.
    pub fn device(&self) -> Option<InputText> {
        static UNIT: LazyPattern = LazyPattern::new(r"device unit ([\w:.\\-]+)\.device");
        static DEVICE: LazyPattern = LazyPattern::new(r#"(/dev/[\w/:.-]*\w)"#);
        // systemd writes a slash of the path as a hyphen, and a hyphen as `\x2d`.
        let from_unit = self.find(&UNIT).map(|unit| format!("/{}", unit.replace('-', "/").replace("\\x2d", "-")));
        from_unit.or_else(|| self.find(&DEVICE)).map(InputText::from)
    }

    /// Returns the image that could not be pulled.
    pub fn image(&self) -> Option<InputText> {
        static IMAGE: LazyPattern = LazyPattern::new(
            r#"(?:docker://|registry:|OS to "?|pulling image "?)(\w[\w.:-]*/[\w./-]+(?:@sha256)?(?::[\w.-]*\w)?)"#,
        );
        self.find(&IMAGE).map(InputText::from)
    }

    /// Returns the directory, file or setting that CRI-O's error calls invalid.
    pub fn invalid_setting(&self) -> Option<String> {
        static SETTING: LazyPattern = LazyPattern::new(r"invalid (\w+_\w+)");
        self.find(&SETTING)
    }
}
