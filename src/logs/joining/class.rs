//! Lists the ways in which a machine fails before it has a working Node. Each `JoinClass` has a stable id and a
//! headline for reports.

use crate::logs::message::class::classes;

// The order is that of the stages, and reports put the earliest first.
classes! {
    /// The kind of failure that keeps a machine out of the cluster.
    enum JoinClass;

    BootManifest "boot-manifest" "the bootstrap host cannot read a manifest",
    BootRender "boot-render" "the bootstrap host cannot render the MachineConfigs",
    BootCreate "boot-create" "the bootstrap host cannot create a manifest in the cluster",
    FetchDns "fetch-dns" "Ignition cannot resolve the name of its server",
    FetchRefused "fetch-refused" "nothing serves the port from which Ignition fetches its config",
    FetchUnreachable "fetch-unreachable" "Ignition cannot reach its server",
    FetchCa "fetch-ca" "Ignition does not trust the server's certificate",
    FetchName "fetch-name" "the server's certificate is not for the name that Ignition uses",
    FetchTime "fetch-time" "the server's certificate is not valid at the machine's time",
    ServeTls "serve-tls" "a client rejects the config server's certificate",
    Fetch404 "fetch-404" "the server has nothing at the URL that Ignition asks for",
    Fetch500 "fetch-500" "the server answers with error 500",
    ServeMastersOnly "serve-masters-only" "the request goes to the bootstrap host, which serves only masters",
    ServeNoPool "serve-no-pool" "the cluster has no pool of the name that it asks for",
    ServeEmptyStatus "serve-empty-status" "the config server has no render to serve for the pool",
    ServeNoRender "serve-no-render" "the render that the config server must serve was deleted",
    SpecVersion "spec-version" "the boot image cannot read the config's Ignition spec version",
    IgnitionDisks "ignition-disks" "Ignition cannot set up a disk",
    IgnitionFiles "ignition-files" "Ignition cannot write a file, a unit or a user",
    FirstbootPull "firstboot-pull" "the first boot cannot pull the machine-config daemon's image",
    FirstbootOs "firstboot-os" "the first boot cannot apply the OS image and the config",
    BootImageOld "boot-image-old" "the boot image is too old for this release",
    RuntimeStart "runtime-start" "CRI-O does not start",
    Unclassified "unclassified" "Ignition does not finish, and the log gives no known cause",
}

impl JoinClass {
    pub fn is_on_bootstrap_host(self) -> bool {
        matches!(self, Self::BootManifest | Self::BootRender | Self::BootCreate)
    }

    /// Whether the config server answers 500 for this reason.
    pub fn causes_error_500(self) -> bool {
        matches!(self, Self::ServeMastersOnly | Self::ServeNoPool | Self::ServeEmptyStatus | Self::ServeNoRender)
    }

    pub fn is_about_certificate(self) -> bool {
        matches!(self, Self::FetchCa | Self::FetchName | Self::FetchTime)
    }
}
