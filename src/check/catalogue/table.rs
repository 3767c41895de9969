//! This table gives every rule its id, what it spots, what would happen and the fix. `docs/rules.md` is written from
//! it.

use super::{RuleDescription, RuleRequirements, Severity};

/// Defines [`Rule`] and its descriptions. Each row gives the variant, id, severity, requirements and three texts.
macro_rules! rules {
    ($(
        $name:ident $id:literal $severity:ident $requirements:ident $mistake:literal $consequence:literal $fix:literal
    )*) => {
        /// One of the mistakes that `check` looks for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[allow(clippy::enum_variant_names, reason = "each is named after its id")]
        pub enum Rule { $($name),* }

        impl Rule {
            /// Every rule, in the order of the table.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// Returns this rule's row of the table.
            pub fn description(self) -> &'static RuleDescription {
                match self {
                    $(Self::$name => &RuleDescription {
                        id: $id, default_severity: Severity::$severity, requirements: RuleRequirements::$requirements,
                        mistake: $mistake, consequence: $consequence, fix: $fix,
                    }),*
                }
            }
        }
    };
}

rules! {
    RenderMismatch "render-mismatch" Error NeedsInstallAndRelease
    "The masters' render from the manifests as the bootstrap host reads them differs from the one the cluster will make, and no other rule accounts for it. One such case is a file that ends inside a block of text without a final newline."
    "The masters boot from a render that the cluster never makes, and the install dies with `rendered-master-… not found`."
    "End every manifest with a newline, and make the two readings agree as the diff shows."

    UnparsableFile "unparsable-file" Error Always
    "A manifest that is not valid YAML or JSON, is not UTF-8, or has terminal output or prose around it."
    "The bootstrap render and `oc apply` both stop at it."
    "Correct the syntax, and save only the YAML or JSON, as UTF-8."

    MultipleDocuments "multiple-documents" Error NeedsInstall
    "More than one document in a file. A warning if no later one affects the masters. Agent-based installs, wrapped manifests and 4.1's `openshift/` are exempt."
    "The bootstrap render reads every document, and the cluster gets only the first."
    "Put each object in a file of its own."

    ListManifest "list-manifest" Error NeedsInstall
    "A `List`, `MachineConfigList` or other list as a manifest. In 4.1's `openshift/`, only a list that holds machine config."
    "The bootstrap render skips it, and the program that creates the objects fails to load it."
    "Put each item in a file of its own."

    IgnoredFile "ignored-file" Warning NeedsInstall
    "A manifest that the installer will not load: a wrong extension, a subdirectory, the wrong directory, or `manifests/` without `cluster-config.yaml`."
    "It is left out without a word."
    "Name it `*.yaml` and put it directly in `openshift/`, after `create manifests`."

    NotAManifest "not-a-manifest" Error Always
    "Butane source, or an object without `apiVersion` or `kind`. In an install also `kustomization.yaml` and an empty file."
    "The bootstrap render, or the creation of the objects, stops at it."
    "Transpile it, add `apiVersion` and `kind`, or remove it."

    StaleButane "stale-butane" Warning Always
    "A Butane source that, transpiled by the `butane` on the `PATH`, no longer means what the MachineConfig beside it says."
    "The cluster gets the MachineConfig, so the edit of the source has no effect; or the next transpile undoes an edit of the MachineConfig."
    "Run `butane` again, and commit its output."

    UnknownKind "unknown-kind" Error NeedsRelease
    "A misspelt `kind` or `apiVersion` of the operator's or of a mirror set or PerformanceProfile, or a kind that the release does not have."
    "The bootstrap render skips it, and its creation is retried until the install times out."
    "Correct `kind` and `apiVersion`, or use a kind that this release has."

    ShadowedFile "shadowed-file" Warning NeedsInstall
    "One file name in both `manifests/` and `openshift/`, with different content."
    "The one in `openshift/` replaces the other."
    "Rename one of them."

    DuplicateObject "duplicate-object" Error Always
    "Two objects of one kind and name. On day 2 it is a warning if they are in different files and for the same role."
    "At install the bootstrap render takes both or the last, and the cluster only the first. On day 2 one replaces the other."
    "Give each its own name; put the role in it."

    ReservedName "reserved-name" Error Always
    "A MachineConfig with a name that the operator owns: `00-<pool>`, `01-<pool>-kubelet`, `01-<pool>-container-runtime`, a name with `generated-kubelet` or `generated-containerruntime` in it, that of another generated config, or a render's."
    "It is merged at bootstrap and overwritten in the cluster."
    "Rename it."

    InvalidName "invalid-name" Error Always
    "A missing or invalid object name, or an invalid label."
    "The bootstrap render accepts what the API server then refuses."
    "Use lower-case letters, digits, `-` and `.`, beginning and ending with a letter or digit."

    StaleInstallConfig "stale-install-config" Warning NeedsInstall
    "`install-config.yaml` beside `manifests/`."
    "If it differs from the one that was consumed, the installer makes the manifests anew and discards yours."
    "Keep the backup of `install-config.yaml` outside the directory."

    ExpiredAssets "expired-assets" Error NeedsInstall
    "A certificate in `bootstrap.ign` that has expired. A warning if it is not valid yet."
    "The shortest-lived ones last a day, and the control plane cannot start without them."
    "Generate the assets anew in an empty directory."

    MismatchedRootCa "mismatched-root-ca" Error NeedsInstall
    "`master.ign` or `worker.ign` does not trust the root CA in `bootstrap.ign`."
    "They come from two attempts, so the nodes cannot fetch their config from this bootstrap host."
    "Generate all Ignition files together, in an empty directory."

    IgnoredAtBootstrap "ignored-at-bootstrap" Error NeedsInstallAndRelease
    "An object that the cluster acts on and this release's bootstrap render does not read: by its kind, its API version or its file name."
    "The two renders differ, and the install dies with `rendered-master-… not found`."
    "Apply it after the install, or edit the installer's own file for it."

    MissingRole "missing-role" Error Always
    "A MachineConfig without a role label that no pool selects, or with the role under `annotations`."
    "It has no effect, and nothing says so."
    "Add the label `machineconfiguration.openshift.io/role`."

    UnknownRole "unknown-role" Warning Always
    "A MachineConfig whose role no pool selects, such as `masters`, `control-plane`, or `infra` without its pool."
    "It has no effect."
    "Correct the role or add the pool; pass `--against` if the cluster has it."

    PoolWithoutWorker "pool-without-worker" Error Always
    "A custom pool that does not also select the `worker` configs, or whose selector is malformed."
    "It lacks the base configs; if it selects nothing at all, the bootstrap render fails."
    "Select both roles with `matchExpressions` and the operator `In`."

    SelectsNoPool "selects-no-pool" Warning Always
    "A KubeletConfig or ContainerRuntimeConfig whose selector matches no pool."
    "It selects by the labels of pools, and an empty selector matches nothing, so it has no effect."
    "Select `pools.operator.machineconfiguration.openshift.io/<pool>: \"\"`."

    SeveralForOnePool "several-for-one-pool" Error NeedsInstallAndRelease
    "Two KubeletConfigs or two ContainerRuntimeConfigs for one pool, from 4.10. A PerformanceProfile counts as a KubeletConfig."
    "The bootstrap render stops."
    "Combine them into one object."

    WorkerOnlyOnCompact "worker-only-on-compact" Warning NeedsInstall
    "A worker config without a master twin, in a cluster that has no workers."
    "The nodes of a compact or single-node cluster all belong to the master pool."
    "Add a copy with the role `master`."

    OrderDependsOnUid "order-depends-on-uid" Warning NeedsInstallAndRelease
    "Up to 4.5, a master config named `99-master-…` whose rest sorts among hex digits."
    "Generated names hold the pool's UID only in the cluster, so the merge order, and with it the name, changes at random."
    "Use another prefix, such as `98-`."

    SpecVersion "ignition-version" Error NeedsRelease
    "An Ignition version that is missing, or that the release does not accept."
    "The render fails."
    "Lower `ignition.version`, or use an older Butane variant."

    FileMode "file-mode" Error Always
    "A decimal mode that was meant as octal, such as `644`, or a file mode above `0777`."
    "Depending on the release and spec, the render fails or the file gets useless permissions."
    "Write `0644`, or its decimal value `420`."

    WrongType "wrong-type" Error Always
    "A value of the wrong type in any kind that mclens reads, such as a quoted mode, a label that is a bare `true`, or one mirror in place of a list."
    "Nothing is coerced, so the API server refuses the object or the render fails."
    "Quote strings, and leave numbers and booleans bare."

    InvalidValue "invalid-value" Error Always
    "A label selector that does not parse, a `maxUnavailable` that is text but no percentage, an unknown TLS profile, or a NodeDisruptionPolicy with an unknown, incomplete or contradictory action."
    "The API server or the operator refuses it. Without its policy, a change that was to be spared the reboot is not."
    "Correct the field that the message names."

    DataUrl "invalid-data-url" Error Always
    "A `data:` URL that Ignition refuses: raw spaces or braces, wrapped or unpadded base64, a missing `;`."
    "The render fails."
    "Write `data:text/plain;charset=utf-8;base64,` and the output of `base64 -w0`."

    UnmarkedBase64 "unmarked-base64" Warning Always
    "Base64 text in a `data:` URL without `;base64`."
    "The file receives the encoded text."
    "Put `;base64` before the comma."

    EmptySource "empty-source" Error Always
    "`source: \"\"`."
    "It passes validation and then stops the daemon."
    "Write `data:,` for an empty file."

    Placeholder "unexpanded-placeholder" Error Always
    "`{{ x }}`, `${X}` or `<x>` left in a name, label, URL or the file's syntax. A warning inside content, and for an empty base64 payload, which an unset variable leaves."
    "The template was not rendered, so the object is refused or says something that nobody meant."
    "Render the template before you check or apply it."

    UnknownKey "unknown-key" Warning Always
    "A key that the object's kind, this Ignition version or this release's kubelet does not have. An error for Butane's `inline`; a note for `filesystem: root` in spec 3."
    "It is dropped without a word; with `inline` the file is empty."
    "Transpile Butane source, or correct the key and its indentation."

    Compression "compression-mismatch" Error NeedsRelease
    "`compression` that disagrees with the payload, or gzip before 4.10."
    "Decoding fails on the node, or the compressed bytes are written."
    "Set `compression: gzip` exactly when the payload is gzip."

    HashMismatch "hash-mismatch" Error Always
    "`verification.hash` that is not the hash of the decompressed content."
    "Ignition refuses the file at first boot."
    "Compute the hash again, or remove it."

    InheritedCompression "inherited-compression" Error NeedsRelease
    "From 4.6 to 4.19, an uncompressed file that overrides a gzipped one."
    "It inherits `gzip` in the merge, and the node cannot decode it."
    "Set `compression: \"\"` on the overriding file."

    Overridden "overridden-entry" Warning Always
    "One path, unit or drop-in with different content in two configs of a pool."
    "The later name wins, field by field."
    "Keep one of them."

    DuplicateEntry "duplicate-entry" Error Always
    "One path, unit, drop-in or SSH key twice in a spec 3 config."
    "The render fails."
    "Keep one of them."

    GeneratedFile "overrides-generated-file" Warning Always
    "A config that writes `registries.conf`, `policy.json`, `kubelet.conf` or the pull secret."
    "Depending on its name it is overridden, or it hides every mirror or kubelet setting."
    "Use the API object for it, or a drop-in."

    InvalidPath "invalid-path" Error Always
    "A relative or unclean path, a unit without a type suffix, or a drop-in that does not end in `.conf`."
    "The render fails."
    "Correct the path or name."

    InvalidUnit "invalid-unit" Error Always
    "Unit text that does not parse, or has a line of 2048 bytes or more."
    "The render fails."
    "Correct the line, or move a long command into a script."

    InvalidIgnition "invalid-ignition" Error NeedsRelease
    "Anything else that Ignition's validation, the conversion between its versions or the hash refuses."
    "The render fails."
    "Correct the field that the message names."

    UnwritablePath "unwritable-path" Error Always
    "A path in the read-only tree (`/usr` outside `/usr/local`, and `/bin`, `/sbin`, `/lib`), or below another file."
    "The node cannot write it."
    "Use `/etc`, `/var` or `/usr/local`."

    RemoteOrAppended "remote-or-appended" Error Always
    "A file with a remote `source`, or with `append`."
    "Ignition copes at first boot, but the daemon cannot, and the node degrades."
    "Embed the whole content in a `data:` URL."

    NonCoreUser "non-core-user" Warning Always
    "A user other than `core`. An error in spec 2."
    "It cannot be converted from spec 2, nor changed on a running node."
    "Remove the user."

    FirstBootOnly "first-boot-only" Error Always
    "Disks, filesystems, RAID, directories or links; a note at install. With `--against`, any change that a running node refuses."
    "Only Ignition applies these, at first boot. Later the change is irreconcilable and the pool degrades."
    "Make the change at install or on new nodes, or do it in a systemd unit."

    IgnitionKernelArguments "ignition-kernel-arguments" Warning Always
    "Ignition's own `kernelArguments` section."
    "The operator does not support it, and cannot change it later."
    "Use `spec.kernelArguments`."

    KernelOrExtension "kernel-or-extension" Error NeedsRelease
    "A `kernelType` or extension that the release does not have, or `kernel-devel` with a kernel other than the default. On OKD with Fedora CoreOS, a warning for an extension that is no package name."
    "The render fails, or the node does."
    "Use a name that the release has."

    RepeatedArgument "repeated-kernel-argument" Warning Always
    "A kernel argument that a pool gets twice, or with two values."
    "Releases differ in whether they drop repeats, and only one value takes effect."
    "Keep one of them."

    RenderTooLarge "render-too-large" Error Always
    "A pool whose render, with room for the operator's templates, passes 1,572,864 bytes of JSON. A warning from 80%."
    "The bootstrap render has no limit, but etcd cannot store the cluster's."
    "Compress large files with gzip, or use fewer mirrors."

    CloudCa "cloud-ca-mismatch" Error NeedsInstallAndRelease
    "From 4.3 to 4.13, a cloud CA that is not the same in its manifest and under `tls/` in `bootstrap.ign`. A note before `bootstrap.ign` exists, and for installer-provisioned OpenStack."
    "The two renders take it from those two places, and the install dies with `rendered-master-… not found`."
    "Add the same PEM to `bootstrap.ign` as `/opt/openshift/tls/cloud-ca-cert.pem`."

    TrustBundleSyntax "trust-bundle-syntax" Error Always
    "A trust bundle that does not parse. In `install-config.yaml`, any text after the last certificate."
    "The installer or the operator refuses it."
    "Leave only whole PEM certificates in it."

    TrustBundleNotCa "trust-bundle-not-ca" Warning Always
    "A certificate in the trust bundle that is no CA, or is of version 1."
    "Installers before 4.4 drop it, and it may not be the issuer that clients need."
    "Supply the certificate of the issuing CA."

    TrustBundleDates "trust-bundle-dates" Warning Always
    "A certificate in the trust bundle that has expired or is not valid yet."
    "Nothing looks at the dates until a connection fails."
    "Replace the certificate."

    TrustBundleExcess "trust-bundle-excess" Error Always
    "A private key in the trust bundle. A warning for a whole system bundle of 100 certificates or more."
    "The key is published to every node and to ConfigMap readers; a system bundle only swells every render."
    "Keep only the CAs that are needed, and replace an exposed key."

    TrustedCaElsewhere "trusted-ca-elsewhere" Error NeedsInstall
    "A Proxy whose `trustedCA` is not `user-ca-bundle`, or that ConfigMap in a file other than `user-ca-bundle-config.yaml`."
    "The bootstrap render reads only that file, while the cluster reads the objects."
    "Put every CA in `additionalTrustBundle` in `install-config.yaml`."

    ProxyStatus "proxy-status-stale" Error NeedsInstall
    "A Proxy whose `status` disagrees with its `spec` or with the cluster and service networks."
    "The bootstrap render reads `status`, and the cluster computes it again."
    "Make the change in `install-config.yaml` and generate the manifests anew."

    NoProxy "no-proxy-unsafe" Error NeedsInstallAndRelease
    "`noProxy: \"*\"` before 4.8. A warning for a proxy with `machineNetwork` left at its default outside a cloud."
    "The operator crashes on the wildcard; with the default network, traffic between nodes goes to the proxy."
    "List the real networks."

    AwsEndpoints "aws-endpoints-without-cloud-config" Error NeedsInstall
    "AWS `serviceEndpoints` in an Infrastructure manifest that names no cloud config."
    "Only the cluster writes the endpoints to `cloud.conf`."
    "Use a newer installer, or supply the cloud provider ConfigMap and name it in `spec.cloudConfig`."

    MixedMirrorKinds "mixed-mirror-kinds" Note NeedsRelease
    "An ImageContentSourcePolicy beside a digest or tag mirror set. An error on early 4.13 and 4.14, and for both fields in `install-config.yaml`."
    "Builds from before late 2023 refuse the mix."
    "Convert the policies with `oc adm migrate icsp`."

    MirrorRule "invalid-mirror" Error Always
    "A malformed source or mirror, two `mirrorSourcePolicy` values for one source, `NeverContactSource` on a source that is its own mirror, or a wildcard source with an insecure or blocked registry inside it. A warning or a note where the release and CRI-O both let an ImageContentSourcePolicy through."
    "The render fails, or CRI-O cannot read `registries.conf`."
    "Write `host[:port][/path]`, and give each source one policy."

    RegistryLists "registry-lists" Error Always
    "Both allowed and blocked registries, a malformed entry, or a block on the release image's registry without a mirror."
    "The operator refuses the lists, or ignores that block."
    "Use one list, and leave the release image reachable."

    ImagePolicy "image-policy" Error Always
    "A malformed image policy, or a scope that the allowed or blocked registries rule out. That includes the scopes of the release's own policy. At install, policies that the operator writes in an order of chance are a warning."
    "The bootstrap render fails. A running cluster keeps its old registries config, and only logs the error."
    "Correct the policy, or make the Image config's lists allow each of its scopes."

    RegistriesConf "invalid-registries-conf" Error Always
    "An embedded `registries.conf` or drop-in that is not TOML or mixes the two layouts. The old layout is an error in a drop-in, and else a warning."
    "CRI-O does not start."
    "Use valid TOML in the `[[registry]]` layout."

    MissingCredentials "missing-credentials" Note NeedsInstall
    "A release or mirror registry for which the pull secret has no entry."
    "Unless it allows anonymous pulls, the nodes cannot pull from it."
    "Add the registry to `pullSecret` in `install-config.yaml`."

    KubeletConfig "invalid-kubelet-config" Error Always
    "A KubeletConfig that sets `cgroupDriver`, `clusterDNS`, `clusterDomain`, `featureGates` or `staticPodPath`, has `autoSizingReserved` with `systemReserved`, or a `logLevel` outside 1 to 10."
    "The bootstrap render fails, and the cluster does not apply it."
    "Remove or correct the setting."

    RuntimeConfig "invalid-runtime-config" Error Always
    "A ContainerRuntimeConfig with a bad `logLevel` or `defaultRuntime`, a `pidsLimit` under 20, or a `logSizeMax` of 8 KiB or less."
    "The bootstrap render fails, and the cluster does not apply it."
    "Correct the value."

    CgroupV1 "cgroup-v1" Error NeedsRelease
    "`cgroupMode: v1` from 4.19."
    "It is no longer a valid value."
    "Remove it."

    PerformanceProfile "performance-profile" Warning NeedsRelease
    "A PerformanceProfile that matches no pool or, at install on 4.14 and 4.15, comes without an explicit cgroup mode. An error if an install's profile matches no pool."
    "It is rendered late or not at all, stops the install, or flips the cgroup mode after bootstrap."
    "Add the pool's manifest, and a Node config with `cgroupMode`."

    TuningMismatch "tuning-mismatch" Warning NeedsInstallAndRelease
    "A PerformanceProfile, Tuned or related manifest from which the tuning operator makes other configs for the masters in the cluster than on the bootstrap host."
    "If the operator writes its configs before the masters' first render in the cluster, the install dies with `rendered-master-… not found`. Otherwise the masters reboot once more."
    "Follow the finding's own fix, or apply the object once the install has finished."

    UndefinedTunedProfile "undefined-tuned-profile" Warning Always
    "A Tuned that includes or recommends a profile which no Tuned or PerformanceProfile at hand defines, and which is none of TuneD's own. A note if it names a PerformanceProfile's and the inputs have none."
    "TuneD cannot load the profile, so none of its settings reach the nodes."
    "Correct the name, or add the Tuned that defines it."

    RepeatedTunedKey "repeated-tuned-key" Warning Always
    "One key with two values in a section of a Tuned's profile."
    "Only the last value counts, so a kernel argument or a setting is lost."
    "Give each value a key of its own, such as `cmdline_first` and `cmdline_second`, or join them on one line."

    SingletonName "singleton-name" Warning Always
    "A FeatureGate, Node, APIServer or Image config not named `cluster`. An error for an Image."
    "It is ignored; but the bootstrap render takes any Image, and the cluster only `cluster`."
    "Name it `cluster`."

    OsImage "os-image-override" Warning NeedsRelease
    "`osImageURL` in a user's config. A note if the release honours it and it has a digest."
    "It has no effect before 4.12. From then on it takes over the OS updates, and a tag can move."
    "Use a digest, or remove it."

    PrunedKey "pruned-key" Error NeedsRelease
    "From 4.4 to 4.14, a key inside `config` that the API server drops. A warning unless it changes the masters' render at install."
    "The bootstrap render keeps it, so the two renders differ."
    "Remove the key."

    FatalKubeletSetting "fatal-kubelet-setting" Error Always
    "A value that the kubelet refuses in the `kubelet.conf` that a KubeletConfig or PerformanceProfile gives, or that a MachineConfig writes: reservations, eviction thresholds and grace periods, reserved memory and CPUs, garbage collection bounds, manager policies, unsafe sysctls, taints, settings whose feature gate is known to be off, and other ranges and names. Paths on the node are not judged."
    "The operator rolls it out, and the first node does not come back from its reboot."
    "Correct the value."

    RiskyKubeletSetting "risky-kubelet-setting" Warning Always
    "A reservation in the wrong unit, or a kubelet setting that works only with the right node size or feature gate. A note for an `evictionHard` that leaves default thresholds out."
    "The kubelet may not start, or the node is not protected as intended."
    "Give reservations a unit such as `500m` or `2Gi`, and state every value that the setting depends on."

    IgnoredSetting "ignored-setting" Warning Always
    "In a KubeletConfig, a `0`, `false` or empty value for something that the stock file sets, or a `systemReserved` other than `cpu`, `memory` and `ephemeral-storage`."
    "The nodes reboot, and the kubelet goes on with the stock value."
    "Remove it, or use a value that is not zero, such as `-1` for `podPidsLimit`."

    InvalidProfile "invalid-performance-profile" Error Always
    "A PerformanceProfile whose CPU sets overlap, are empty or do not parse, or with bad huge pages, hints, frequencies, selectors or device ids. Also one that does not fit its pool or its nodes, or has the node selector of another profile."
    "A running cluster refuses it. At install it reaches the nodes, or stops the bootstrap."
    "Give each CPU to one set, and correct the value."

    ReleaseShutOut "release-image-shut-out" Warning Always
    "Allowed or blocked registries, a signature policy or a blocked source that keeps nodes from the release's own images. An error if the inputs name the release image."
    "Pods of the cluster that must pull their image do not start, and an update stops."
    "Allow the repositories that the images are named after, as well as their mirrors."

    InvalidPullSecret "invalid-pull-secret" Error Always
    "A cluster's pull secret that is not JSON, or in which an `auth` is not the base64 of `user:password`."
    "Pulls from that registry fail, and mostly from all, since the kubelet then drops the whole file."
    "Encode each login with `printf %s user:password | base64 -w0`."

    UnreadableRuntimeFile "unreadable-runtime-file" Error Always
    "A `crio.conf`, a drop-in for it or a `storage.conf` that is not TOML, or a `policy.json` that is malformed."
    "CRI-O does not start, or pulls nothing."
    "Correct the file."

    VolatilePath "volatile-path" Warning Always
    "A file under `/run`, `/tmp`, `/dev`, `/proc` or `/sys`."
    "It is gone after the reboot, and the daemon degrades the node for its absence."
    "Put it under `/etc` or `/var`, or let a unit or `tmpfiles.d` write it."

    UnknownOwner "unknown-owner" Warning Always
    "A file whose user or group neither the OS ships nor a config creates. A note where extensions or a custom image may bring it."
    "The daemon cannot look the name up, and degrades the node."
    "Use a numeric `id`."

    UnknownUnit "unknown-unit" Warning Always
    "A unit that is enabled or, up to 4.19, disabled, which has no contents in any config and is not known to be part of the OS. A note where extensions or a custom image may bring it."
    "Nothing runs, and from 4.7 to 4.19 the daemon degrades the node."
    "Give its contents, correct its name, or leave `enabled` out."

    MaskedEssentialUnit "masked-essential-unit" Error Always
    "A mask on `kubelet.service` or `crio.service`."
    "The node does not come back from its reboot, and no later config can reach it."
    "Remove the mask."

    RefusedInput "refused-input" Error NeedsRelease
    "A Node config, FeatureGate, ControllerConfig or template that its generator refuses, or a config or pool that does not fit its OS image stream, such as runc on RHEL 10."
    "The bootstrap render stops at it. In a cluster the pool gets no new render."
    "Correct the field that the message names."

    NotSimulated "not-simulated" Note Always
    "A change to an object that feeds a render, where mclens lacks the generator or what that needs; or a policy object that holds a template."
    "Its effect on the render is unknown, so against a cluster it counts as a reboot. This note never changes the exit code."
    "Nothing; the other rules still apply to it."
}
