//! This file takes a folder out of an image in a registry, by running `oc image extract`. `oc` has the user's logins,
//! proxy and CAs, and whoever installs OpenShift has `oc`.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, io};

use subprocess::Exec;

use super::access::RegistryAccess;
use super::cache::CacheEntry;
use super::files::{FolderFiles, ImageFolder, error_at};
use super::reference::PullSpec;
use super::{ImageEvent, ImageObserver};
use crate::input::cleanup::{TemporaryFile, TemporaryFolder};
use crate::input::process::{self, ProgramError, ProgramLimits};
use crate::input::relevance::IMAGE_REFERENCES;
use crate::model::words::distinct;
use crate::payload::manifests::RELEASE_METADATA;

/// How often the observer hears that a pull is still running.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);
/// The folders from which Go programs on Linux take CAs, unless `SSL_CERT_DIR` names others.
const SYSTEM_CERTIFICATE_FOLDERS: &str = "/etc/ssl/certs:/etc/pki/tls/certs";

// The names in the private folder in which `oc` runs.
const OUTPUT_FOLDER: &str = "extracted";
const CERTIFICATE_FOLDER: &str = "certificates";

/// Why one registry did not give an image. Most variants hold the last line that `oc` printed.
#[derive(Debug, thiserror::Error)]
enum PullFailure {
    #[error(
        "its certificate is not trusted. Put the registry's CA in the install's additionalTrustBundle, or name it in \
         SSL_CERT_FILE ({0})"
    )]
    UntrustedCertificate(String),
    #[error("it refused the login, which came from {logins}. Pass a pull secret with --registry-config ({message})")]
    Login { logins: &'static str, message: String },
    #[error("the image was not found there ({0})")]
    NotFound(String),
    #[error("it cannot be reached ({0})")]
    Unreachable(String),
    #[error("the pull timed out at the time limit of {} s; see --pull-timeout", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error("oc failed ({0})")]
    Other(String),
    /// Something on this machine failed, so another registry would not help.
    #[error(transparent)]
    Local(#[from] io::Error),
}

impl PullFailure {
    fn classify(stderr: &str, logins: &'static str) -> Self {
        let lines = stderr.lines().map(str::trim).filter(|line| !line.is_empty());
        let line = lines.clone().rfind(|line| line.starts_with("error: ")).or(lines.clone().next_back());
        let message = line.unwrap_or("it printed nothing").trim_start_matches("error: ").to_owned();
        let lower_case = message.to_lowercase();
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| lower_case.contains(phrase));
        if mentions(&["x509:"]) {
            Self::UntrustedCertificate(message)
        } else if mentions(&["unauthorized", "no basic auth", "authentication required", "denied:", "forbidden"]) {
            Self::Login { logins, message }
        } else if mentions(&["manifest unknown", "name unknown", "not found", "does not exist"]) {
            Self::NotFound(message)
        } else if mentions(&["dial tcp", "no such host", "timeout", "connection re", "deadline exceeded"]) {
            Self::Unreachable(message)
        } else {
            Self::Other(message)
        }
    }
}

/// The logins that `oc` gets.
enum RegistryLogins {
    Given(PathBuf),
    Install(TemporaryFile),
    Default,
}

impl RegistryLogins {
    fn file(&self) -> Option<&Path> {
        match self {
            Self::Given(path) => Some(path),
            Self::Install(file) => Some(file.path()),
            Self::Default => None,
        }
    }

    fn description(&self) -> &'static str {
        match self {
            Self::Given(_) => "--registry-config",
            Self::Install(_) => "the install's pull secret",
            Self::Default => "the files in which oc looks by default",
        }
    }
}

/// Which layers of an image `oc` downloads.
#[derive(Clone, Copy)]
enum LayerRange {
    Last,
    All,
}

/// How to pull from registries.
pub struct RegistryClient<'a> {
    pub access: RegistryAccess,
    /// The user's file of logins. It wins over an install's pull secret.
    pub registry_config: Option<&'a Path>,
    /// The time limit for each call of `oc`.
    pub time_limit: Duration,
}

impl RegistryClient<'_> {
    /// Returns `folder` of `image` from the cache, or else from the first of `locations` that has the image. The error's
    /// kind is `NotFound` if a registry says that it lacks the image, and none gives it.
    pub fn read_folder(
        &self,
        image: &PullSpec,
        locations: &[PullSpec],
        folder: ImageFolder,
        observer: ImageObserver<'_>,
    ) -> io::Result<FolderFiles> {
        if let Some(files) = load_cached(image, locations, folder, observer) {
            return Ok(files);
        }
        let mut kind = io::ErrorKind::Other;
        let mut causes = Vec::new();
        for location in locations {
            observer(ImageEvent::Asking { folder, location });
            match self.pull(location, folder, observer) {
                Ok(files) => {
                    // A tag may move, so what it names is pulled each time. That is one small layer.
                    if let Some(digest) = location.digest() {
                        CacheEntry::pulled(digest, location.host(), folder).store(&files, observer);
                    }
                    return Ok(files);
                }
                Err(PullFailure::Local(error)) => return Err(io::Error::other(error)),
                Err(failure) => {
                    if matches!(failure, PullFailure::NotFound(_)) {
                        kind = io::ErrorKind::NotFound;
                    }
                    causes.push(format!("{}: {failure}", location.repository()));
                }
            }
        }
        if causes.is_empty() {
            causes.push(format!("the mirror sets forbid asking {}, and name no valid mirror", image.host()));
        }
        Err(io::Error::new(kind, causes.join("; ")))
    }

    fn pull(
        &self,
        image: &PullSpec,
        folder: ImageFolder,
        observer: ImageObserver<'_>,
    ) -> Result<FolderFiles, PullFailure> {
        if folder == ImageFolder::Manifests {
            // The last layer has all the manifests, unless someone has built another image on top of the release.
            let files = self.extract(image, folder, LayerRange::Last, observer)?;
            if files.get(IMAGE_REFERENCES).is_some() && files.get(RELEASE_METADATA).is_some() {
                return Ok(files);
            }
        }
        self.extract(image, folder, LayerRange::All, observer)
    }

    /// Runs `oc` in a private folder. The result is empty if the image lacks `folder`, which `oc` does not report.
    fn extract(
        &self,
        image: &PullSpec,
        folder: ImageFolder,
        layers: LayerRange,
        observer: ImageObserver<'_>,
    ) -> Result<FolderFiles, PullFailure> {
        let parent = std::path::absolute(env::temp_dir())?;
        let private = TemporaryFolder::create_in(&parent).map_err(|error| error_at(&parent, error))?;
        private.create_folder(OUTPUT_FOLDER)?;
        let argument = match layers {
            LayerRange::Last => format!("{image}[-1]"),
            LayerRange::All => image.to_string(),
        };
        // The destination is relative, because a comma in it would split the argument.
        let mapping = format!("/{}/:{OUTPUT_FOLDER}", folder.path_in_image());
        let mut command = Exec::cmd("oc").cwd(private.path()).args(["image", "extract", &argument, "--path", &mapping]);
        command = command.args(["--only-files", "--filter-by-os", "linux/.*"]);
        // `oc` runs in another folder, where the user's relative paths would lead nowhere.
        for variable in ["SSL_CERT_FILE", "REGISTRY_AUTH_FILE", "DOCKER_CONFIG"] {
            if let Some(path) = env::var_os(variable).filter(|path| !path.is_empty()) {
                command = command.env(variable, std::path::absolute(path)?);
            }
        }
        command = self.with_certificates(command, &private)?;
        let logins = self.choose_logins(image.host(), &private)?;
        if let Some(file) = logins.file() {
            command = command.arg("-a").arg(file);
        }

        let limits = ProgramLimits::for_manifests(self.time_limit);
        let report_progress = |elapsed| observer(ImageEvent::StillPulling { folder, host: image.host(), elapsed });
        match run_with_progress(command, limits, &report_progress) {
            Ok(_) => Ok(FolderFiles::read(&private.path().join(OUTPUT_FOLDER))?),
            Err(ProgramError::NotStarted(error)) if error.kind() == io::ErrorKind::NotFound => Err(io::Error::other(
                "pulling from a registry needs oc on the PATH. Install it, or pass a copy of the image on disk",
            )
            .into()),
            Err(ProgramError::NotStarted(error) | ProgramError::Unreadable(error)) => {
                Err(io::Error::other(format!("oc cannot be run: {error}")).into())
            }
            Err(ProgramError::TimedOut) => Err(PullFailure::TimedOut(self.time_limit)),
            Err(ProgramError::Failed { stderr }) => Err(PullFailure::classify(&stderr, logins.description())),
        }
    }

    /// Adds the install's CAs to the system's. The flag `--certificate-authority` would replace those.
    fn with_certificates(&self, command: Exec, private: &TemporaryFolder) -> io::Result<Exec> {
        if self.access.trusted_certificates.is_empty() {
            return Ok(command);
        }
        let file = Path::new(CERTIFICATE_FOLDER).join("install.crt");
        private.write_file(file, self.access.trusted_certificates.as_bytes())?;
        let mut folders = OsString::from(private.path().join(CERTIFICATE_FOLDER));
        folders.push(":");
        folders.push(env::var_os("SSL_CERT_DIR").unwrap_or_else(|| SYSTEM_CERTIFICATE_FOLDERS.into()));
        Ok(command.env("SSL_CERT_DIR", folders))
    }

    /// Chooses the logins for `host`. An install's are written into `private`, since `oc` takes them only from a file.
    fn choose_logins(&self, host: &str, private: &TemporaryFolder) -> io::Result<RegistryLogins> {
        if let Some(path) = self.registry_config {
            File::open(path)
                .map_err(|error| io::Error::other(format!("--registry-config {}", error_at(path, error))))?;
            return Ok(RegistryLogins::Given(std::path::absolute(path)?));
        }
        match self.access.pull_secret_for(host) {
            Some(secret) => TemporaryFile::create_in(private.path(), secret.as_bytes()).map(RegistryLogins::Install),
            None => Ok(RegistryLogins::Default),
        }
    }
}

/// Looks for `folder` of `image` as mclens has checked it on disk, or as one of the image's registries has served it.
fn load_cached(
    image: &PullSpec,
    locations: &[PullSpec],
    folder: ImageFolder,
    observer: ImageObserver<'_>,
) -> Option<FolderFiles> {
    let digest = image.digest()?;
    let hosts = distinct(locations.iter().chain([image]).map(PullSpec::host));
    let pulled = hosts.into_iter().map(|host| CacheEntry::pulled(digest, host, folder));
    [CacheEntry::verified(digest, folder)].into_iter().chain(pulled).find_map(|entry| entry.load(observer))
}

/// Runs `command`, and calls `report_progress` with the time that has passed until it ends.
fn run_with_progress(
    command: Exec,
    limits: ProgramLimits,
    report_progress: &dyn Fn(Duration),
) -> Result<Vec<u8>, ProgramError> {
    let started = Instant::now();
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(process::run(command, &[], limits)));
    loop {
        match receiver.recv_timeout(PROGRESS_INTERVAL) {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Timeout) => report_progress(started.elapsed()),
            Err(error @ RecvTimeoutError::Disconnected) => {
                return Err(ProgramError::Unreadable(io::Error::other(error)));
            }
        }
    }
}
