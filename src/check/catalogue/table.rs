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
    "The bootstrap host and the cluster read the manifests differently and so make different renders for the masters, and no other rule explains why. One cause is a file that ends inside a block of text without a final newline."
    "The masters boot from a render that the cluster never makes, and the install dies with `rendered-master-… not found`."
    "End every manifest with a newline. If the finding stays, change the field that its diff shows until both readings agree."

    UnparsableFile "unparsable-file" Error Always
    "A manifest is not valid YAML or JSON, is not UTF-8, or has terminal output or prose around it."
    "Both the bootstrap render and `oc apply` stop at this file."
    "Correct the syntax, and save only the YAML or JSON, as UTF-8."

    MultipleDocuments "multiple-documents" Error NeedsInstall
    "A file of an install holds more than one document. This is only a warning if none of the later documents affects the masters. The rule does not apply to agent-based installs, to manifests inside a ConfigMap or a policy, or to the `openshift/` folder of release 4.1."
    "The bootstrap render reads every document, but the cluster gets only the first, so the two renders can differ."
    "Put each object in a file of its own."

    ListManifest "list-manifest" Error NeedsInstall
    "A manifest of an install is a `List`, a `MachineConfigList` or another list. In the `openshift/` folder of release 4.1, only a list that holds machine configuration is reported."
    "The bootstrap render skips the list, and the program that creates the objects in the cluster fails to load it."
    "Put each item in a file of its own."

    IgnoredFile "ignored-file" Warning NeedsInstall
    "The installer will not load a manifest. The file has the wrong extension, lies in a subdirectory or in the wrong directory, or lies in a `manifests/` folder that has no `cluster-config.yaml`."
    "The installer leaves the file out and does not tell you."
    "Run `openshift-install create manifests` first. Then name the file `*.yaml` and put it directly in `openshift/`."

    NotAManifest "not-a-manifest" Error Always
    "A file holds Butane source, or an object without `apiVersion` or `kind`. In an install, a `kustomization.yaml` and an empty file are reported too."
    "The bootstrap render stops at the file, or the cluster cannot create an object from it."
    "Convert Butane source with `butane`. Otherwise add `apiVersion` and `kind`, or remove the file."

    StaleButane "stale-butane" Warning Always
    "A Butane source file no longer says the same as the MachineConfig beside it. mclens finds this out by running the `butane` program on your `PATH`."
    "The cluster gets only the MachineConfig. If you edited the source, your edit has no effect. If you edited the MachineConfig, the next run of `butane` undoes your edit."
    "Run `butane` again, and commit its output."

    UnknownKind "unknown-kind" Error NeedsRelease
    "The `kind` or `apiVersion` of one of the operator's objects, of a mirror set or of a PerformanceProfile is misspelt, or the release does not have that kind."
    "The bootstrap render skips the object, and the installer keeps trying to create it until the install times out."
    "Correct `kind` and `apiVersion`, or use a kind that this release has."

    ShadowedFile "shadowed-file" Warning NeedsInstall
    "Both `manifests/` and `openshift/` have a file of the same name, and the two differ."
    "The file in `openshift/` replaces the one in `manifests/`, which is lost."
    "Rename one of the two files."

    DuplicateObject "duplicate-object" Error Always
    "Two objects have the same kind and name. For a running cluster this is only a warning if they are in different files and for the same role."
    "In an install, the bootstrap render takes both objects or the last one, while the cluster takes only the first. In a running cluster, one object replaces the other."
    "Give each object a name of its own, for example by putting the role in the name."

    ReservedName "reserved-name" Error Always
    "A MachineConfig has a name that the operator uses for its own configs. Those are `00-<pool>`, `01-<pool>-kubelet`, `01-<pool>-container-runtime`, any name that contains `generated-kubelet` or `generated-containerruntime`, the names of the other generated configs, and the names of renders."
    "The bootstrap render merges your config, but in the cluster the operator overwrites or deletes it."
    "Give the MachineConfig another name."

    InvalidName "invalid-name" Error Always
    "An object has no name, an invalid name or an invalid label."
    "The API server refuses the object. The bootstrap render accepts it, so in an install the two renders differ."
    "Use lower-case letters, digits, `-` and `.`, beginning and ending with a letter or digit."

    StaleInstallConfig "stale-install-config" Warning NeedsInstall
    "An `install-config.yaml` lies beside `manifests/`, although the installer removes that file when it creates the manifests."
    "If the file differs from the one that the installer used, the installer creates the manifests again and discards your changes to them."
    "Keep the backup of `install-config.yaml` outside the directory."

    ExpiredAssets "expired-assets" Error NeedsInstall
    "A certificate in `bootstrap.ign` has expired. A certificate that is not valid yet gives a warning."
    "The control plane cannot start without these certificates, and some of them last for only one day."
    "Create the manifests and Ignition files again, in an empty directory."

    MismatchedRootCa "mismatched-root-ca" Error NeedsInstall
    "`master.ign` or `worker.ign` does not trust the root CA that is in `bootstrap.ign`."
    "The files come from two different runs of the installer, so the nodes cannot fetch their config from this bootstrap host."
    "Generate all Ignition files together, in an empty directory."

    IgnoredAtBootstrap "ignored-at-bootstrap" Error NeedsInstallAndRelease
    "The cluster acts on an object that this release's bootstrap render does not read, because of the object's kind, its API version or the name of its file."
    "The two renders differ, and the install dies with `rendered-master-… not found`."
    "Apply the object after the install, or make the change in the file that the installer itself wrote for that object."

    MissingRole "missing-role" Error Always
    "A MachineConfig has no role label and no pool selects it, or its role stands under `annotations` instead of `labels`."
    "The config reaches no node, and the cluster does not tell you."
    "Add the label `machineconfiguration.openshift.io/role`."

    UnknownRole "unknown-role" Warning Always
    "No pool selects the role of a MachineConfig. Examples are `masters`, `control-plane`, and `infra` when there is no such pool."
    "The config reaches no node."
    "Correct the role, or add the pool. If the cluster has the pool already, pass a dump of it with `--against`."

    PoolWithoutWorker "pool-without-worker" Error Always
    "A custom pool does not select the `worker` configs as well as its own, or its selector is malformed."
    "The pool lacks the base configs that every node needs. If it selects nothing at all, the bootstrap render fails."
    "Select both roles with `matchExpressions` and the operator `In`."

    SelectsNoPool "selects-no-pool" Warning Always
    "The selector of a KubeletConfig or ContainerRuntimeConfig matches no pool. It is compared with the labels of pools, not of nodes, and an empty selector matches nothing."
    "The object has no effect."
    "Select the pool by its label `pools.operator.machineconfiguration.openshift.io/<pool>: \"\"`."

    SeveralForOnePool "several-for-one-pool" Error NeedsInstallAndRelease
    "From 4.10, an install has two KubeletConfigs or two ContainerRuntimeConfigs for one pool. A PerformanceProfile counts as a KubeletConfig."
    "The bootstrap render fails."
    "Combine them into one object."

    WorkerOnlyOnCompact "worker-only-on-compact" Warning NeedsInstall
    "The cluster will have no workers, and a config for the `worker` role has no counterpart for the `master` role."
    "All nodes of a compact or single-node cluster belong to the master pool, so the config reaches none of them."
    "Add a copy with the role `master`."

    OrderDependsOnUid "order-depends-on-uid" Warning NeedsInstallAndRelease
    "Up to 4.5, a config for the masters is named `99-master-…`, and the rest of its name sorts among hexadecimal digits."
    "In the cluster, the names of generated configs contain the pool's random UID, and on the bootstrap host they do not. The two sides may therefore merge the configs in a different order, and get different names for the render."
    "Use another prefix, such as `98-`."

    SpecVersion "ignition-version" Error NeedsRelease
    "A config has no Ignition version, or one that the release does not accept."
    "The render fails."
    "Lower `ignition.version`. If Butane wrote the config, lower the `version` in the Butane source."

    FileMode "file-mode" Error Always
    "A mode is written in decimal although it was meant as octal, such as `644`, or a file's mode is above `0777`."
    "Depending on the release and the Ignition version, the render fails or the file gets useless permissions."
    "Write `0644`, or its decimal value `420`."

    WrongType "wrong-type" Error Always
    "A field has a value of the wrong type, in any kind of object that mclens reads. Examples are a mode in quotes, a label whose value is `true` without quotes, and a single mirror where a list is expected."
    "Values are not converted, so the API server refuses the object or the render fails."
    "Put strings in quotes, and write numbers and booleans without quotes."

    InvalidValue "invalid-value" Error Always
    "A field has a value that it cannot take. The rule finds a label selector that does not parse, a `maxUnavailable` that is text but not a percentage, an unknown TLS profile, and a node disruption policy whose action is unknown, incomplete or contradictory. Also a MachineOSConfig that lacks a required field, or has an image, a builder or a Containerfile that its API does not allow."
    "The API server or the operator refuses the object. If that is a node disruption policy, the nodes reboot for a change that should not have rebooted them."
    "Correct the field that the message names."

    DataUrl "invalid-data-url" Error Always
    "Ignition refuses a `data:` URL. Common causes are spaces or braces that are not encoded, base64 that is wrapped or lacks its padding, and a missing `;`."
    "The render fails."
    "Write `data:text/plain;charset=utf-8;base64,` and the output of `base64 -w0`."

    UnmarkedBase64 "unmarked-base64" Warning Always
    "A `data:` URL holds base64 text, but does not say `;base64`."
    "The node writes the encoded text into the file, instead of decoding it."
    "Put `;base64` before the comma."

    EmptySource "empty-source" Error Always
    "A file's `source` is an empty string."
    "The config passes validation, and then the machine-config daemon fails on it."
    "Write `data:,` for an empty file."

    Placeholder "unexpanded-placeholder" Error Always
    "A placeholder such as `{{ x }}`, `${X}` or `<x>` is left in a name, a label, a URL or the YAML itself. Inside a file's content it gives a warning. So does an empty base64 payload, which is what an unset variable leaves behind."
    "The template was not filled in, so the object is refused or says something that nobody meant."
    "Render the template before you check or apply it."

    UnknownKey "unknown-key" Warning Always
    "An object has a key that its kind, its Ignition version or this release's kubelet does not know. Butane's `inline` gives an error, and a leftover `filesystem: root` in Ignition 3 gives a note."
    "The key is dropped, and nothing tells you. In the case of `inline`, the file is written empty."
    "Correct the key and its indentation. If the file is Butane source, convert it with `butane`."

    Compression "compression-mismatch" Error NeedsRelease
    "A file's `compression` does not match its payload, or a file is compressed with gzip in a release before 4.10."
    "The node fails to decode the file, or writes the compressed bytes into it."
    "Set `compression: gzip` exactly when the payload is gzip."

    HashMismatch "hash-mismatch" Error Always
    "A file's `verification.hash` is not the hash of its decompressed content."
    "Ignition refuses the file at first boot."
    "Compute the hash again, or remove it."

    InheritedCompression "inherited-compression" Error NeedsRelease
    "From 4.6 to 4.19, an uncompressed file overrides one that an earlier config compressed with gzip."
    "In the merge the file inherits `compression: gzip`, so the node cannot decode it."
    "Set `compression: \"\"` on the overriding file."

    Overridden "overridden-entry" Warning Always
    "Two of your configs for one pool give different content to the same path, unit or drop-in."
    "The config whose name sorts later wins for each field that it sets, and the other's value is lost."
    "Keep the entry in only one of the configs."

    DuplicateEntry "duplicate-entry" Error Always
    "One Ignition 3 config has the same path, unit, drop-in or SSH key twice."
    "The render fails."
    "Remove one of the two entries."

    GeneratedFile "overrides-generated-file" Warning Always
    "A config writes `registries.conf`, `policy.json`, `kubelet.conf` or the pull secret. The operator generates these files from API objects."
    "If your config's name sorts before the operator's, your file is lost. If it sorts after, your file hides everything that those objects set, such as mirrors or kubelet settings."
    "Change the API object that the file is generated from, or use a drop-in."

    ReplacesStockEntry "replaces-stock-entry" Warning Always
    "A config replaces or masks a file, unit or drop-in that the operator's own configs provide. mclens knows all of those if you pass a dump with `--against`, and those of every platform if you pass `--release-image`. Otherwise it knows only `kubelet.service` and CRI-O's `00-default`. Files that the documentation tells you to replace, such as `chrony.conf`, are not reported."
    "Your copy hides every change that a later release makes to the entry, including the image digests in it. The node may break at some upgrade, and the operator does not warn you."
    "Leave the operator's entry as it is, and put only your changes in a drop-in or a file of your own."

    LosesToStockEntry "loses-to-stock-entry" Warning Always
    "A config sets a file, unit or drop-in that one of the operator's configs sets too, and the operator's wins. It wins if its name sorts later, or if it writes a unit where yours writes a file at the unit's path."
    "Your copy never reaches a node, and nothing tells you."
    "Make the change in a drop-in or a file of your own, or through the API object that the operator's config is generated from."

    InvalidPath "invalid-path" Error Always
    "A path is relative or has parts such as `..` or `//`, a unit's name has no suffix such as `.service`, or a drop-in's name does not end in `.conf`."
    "The render fails."
    "Correct the path or name."

    InvalidUnit "invalid-unit" Error Always
    "The text of a unit does not parse, or has a line of 2048 bytes or more."
    "The render fails."
    "Correct the line, or move a long command into a script."

    InvalidIgnition "invalid-ignition" Error NeedsRelease
    "Ignition refuses the config for a reason that no other rule covers, the config cannot be converted to the release's Ignition version, or the operator cannot compute its hash."
    "The render fails."
    "Correct the field that the message names."

    UnwritablePath "unwritable-path" Error Always
    "A path lies in the read-only part of the OS, or below another file. The read-only part is `/bin`, `/sbin`, `/lib`, and all of `/usr` except `/usr/local`."
    "The node cannot write the file."
    "Use `/etc`, `/var` or `/usr/local`."

    RemoteOrAppended "remote-or-appended" Error Always
    "A file has a remote `source`, or uses `append`."
    "Ignition handles both at first boot, but the machine-config daemon cannot, so the node degrades."
    "Embed the whole content in a `data:` URL."

    NonCoreUser "non-core-user" Warning Always
    "A config has a user other than `core`. In an Ignition 2 config this is an error."
    "Such a user can never be changed on a running node, and the operator cannot convert an Ignition 2 config that has one."
    "Remove the user."

    FirstBootOnly "first-boot-only" Error Always
    "A config sets disks, file systems, RAID arrays, directories or links. In an install this is only a note. With `--against`, the rule reports every change that a running node refuses."
    "Only Ignition applies these settings, at a node's first boot. A running node refuses the change as irreconcilable, and the pool degrades."
    "Make the change at install or on new nodes, or do it in a systemd unit."

    IgnitionKernelArguments "ignition-kernel-arguments" Warning Always
    "A config uses the `kernelArguments` section inside its Ignition config."
    "The operator does not support that section, and cannot change those arguments later."
    "Use `spec.kernelArguments`."

    KernelOrExtension "kernel-or-extension" Error NeedsRelease
    "A config names a `kernelType` or an extension that the release does not have, or asks for `kernel-devel` with a kernel other than the default. On OKD with Fedora CoreOS, an extension that is not the name of a package gives a warning."
    "The render fails, or the node fails to install the kernel or extension."
    "Use a name that the release has."

    RepeatedArgument "repeated-kernel-argument" Warning Always
    "A pool gets the same kernel argument twice, or one argument with two different values."
    "Only one value takes effect. Some releases drop a repeated argument and others keep it."
    "Keep the argument in only one place."

    RenderTooLarge "render-too-large" Error Always
    "A pool's render is larger than 1,572,864 bytes of JSON, counting room for the operator's own files. From 80% of that size the rule gives a warning."
    "etcd cannot store a render of that size. The bootstrap render has no such limit, so an install fails only once the cluster is up."
    "Compress large files with gzip, or use fewer mirrors."

    CloudCa "cloud-ca-mismatch" Error NeedsInstallAndRelease
    "From 4.3 to 4.13, the cloud's CA in its manifest differs from the one under `tls/` in `bootstrap.ign`. This is only a note if `bootstrap.ign` does not exist yet, and for installer-provisioned OpenStack."
    "The cluster takes the CA from the manifest and the bootstrap render takes it from `tls/`, so the install dies with `rendered-master-… not found`."
    "Add the same PEM to `bootstrap.ign` as `/opt/openshift/tls/cloud-ca-cert.pem`."

    TrustBundleSyntax "trust-bundle-syntax" Error Always
    "A trust bundle does not parse. In `install-config.yaml`, any text after the last certificate is reported too."
    "The installer or the operator refuses the bundle."
    "Leave only whole PEM certificates in it."

    TrustBundleNotCa "trust-bundle-not-ca" Warning Always
    "A certificate in the trust bundle is not a CA, or is an X.509 version 1 certificate."
    "Installers before 4.4 drop such a certificate. It may also not be the issuer that clients need to trust."
    "Supply the certificate of the issuing CA."

    TrustBundleDates "trust-bundle-dates" Warning Always
    "A certificate in the trust bundle has expired, or is not valid yet."
    "Nothing checks the dates, so you find out only when a connection fails."
    "Replace the certificate."

    TrustBundleExcess "trust-bundle-excess" Error Always
    "The trust bundle holds a private key. A bundle of 100 certificates or more, such as a whole system bundle, gives a warning."
    "A private key is copied to every node, and anyone who may read the ConfigMap can see it. A system bundle only makes every render larger."
    "Keep only the CAs that are needed, and replace an exposed key."

    TrustedCaElsewhere "trusted-ca-elsewhere" Error NeedsInstall
    "A Proxy's `trustedCA` names a ConfigMap other than `user-ca-bundle`, or that ConfigMap is in a file other than `user-ca-bundle-config.yaml`."
    "The bootstrap render takes its CAs only from that file, while the cluster follows the objects, so the two renders differ."
    "Put every CA in `additionalTrustBundle` in `install-config.yaml`."

    ProxyStatus "proxy-status-stale" Error NeedsInstall
    "A Proxy's `status` disagrees with its `spec`, or with the cluster and service networks."
    "The bootstrap render uses the `status` as it is written, while the cluster computes it again, so the two renders differ."
    "Make the change in `install-config.yaml` and generate the manifests anew."

    NoProxy "no-proxy-unsafe" Error NeedsInstallAndRelease
    "Before 4.8, `noProxy` is `*`. The rule also warns if a cluster outside a cloud has a proxy and leaves `machineNetwork` at its default."
    "The operator crashes on the `*`. With the default network, traffic between the nodes is sent to the proxy."
    "List the cluster's real networks in `noProxy` and `machineNetwork`."

    AwsEndpoints "aws-endpoints-without-cloud-config" Error NeedsInstall
    "An Infrastructure manifest has AWS `serviceEndpoints`, but names no cloud config."
    "The cluster writes the endpoints to `cloud.conf` and the bootstrap render does not, so the two renders differ."
    "Use a newer installer, or supply the cloud provider ConfigMap and name it in `spec.cloudConfig`."

    MixedMirrorKinds "mixed-mirror-kinds" Note NeedsRelease
    "An ImageContentSourcePolicy is used together with an ImageDigestMirrorSet or ImageTagMirrorSet. This is an error on early builds of 4.13 and 4.14, and if `install-config.yaml` has both `imageContentSources` and `imageDigestSources`."
    "Builds of the operator from before late 2023 refuse the combination."
    "Convert the policies with `oc adm migrate icsp`."

    MirrorRule "invalid-mirror" Error Always
    "A mirror rule is invalid. Its source or mirror is malformed, one source has two values of `mirrorSourcePolicy`, a source with `NeverContactSource` is its own mirror, or a wildcard source covers an insecure or blocked registry. If both the release and CRI-O accept the mistake in an ImageContentSourcePolicy, it is only a warning or a note."
    "The render fails, or CRI-O cannot read `registries.conf`."
    "Write `host[:port][/path]`, and give each source one policy."

    RegistryLists "registry-lists" Error Always
    "The Image config has both allowed and blocked registries, has a malformed entry, or blocks the release image's registry although that has no mirror."
    "The operator refuses the lists, or ignores the block on the release image's registry."
    "Use one list, and leave the release image reachable."

    ImagePolicy "image-policy" Error Always
    "An image policy is malformed, or the allowed or blocked registries rule out one of its scopes. The scopes of the release's own policy count too. In an install, the rule also warns about policies that the operator writes in a random order."
    "The bootstrap render fails. A running cluster keeps its old registries config, and only logs the error."
    "Correct the policy, or make the Image config's lists allow each of its scopes."

    RegistriesConf "invalid-registries-conf" Error Always
    "A config writes a `registries.conf`, or a drop-in for it, that is not valid TOML or mixes the old and the new layout. The old layout alone is an error in a drop-in, and a warning in the main file."
    "CRI-O does not start."
    "Use valid TOML in the `[[registry]]` layout."

    MissingCredentials "missing-credentials" Note NeedsInstall
    "The pull secret has no entry for the release's registry or for a mirror registry."
    "The nodes cannot pull from that registry, unless it allows anonymous pulls."
    "Add the registry to `pullSecret` in `install-config.yaml`."

    KubeletConfig "invalid-kubelet-config" Error Always
    "A KubeletConfig has a setting that the operator refuses. It sets `cgroupDriver`, `clusterDNS`, `clusterDomain`, `featureGates` or `staticPodPath`, combines `autoSizingReserved` with `systemReserved`, or has a `logLevel` outside 1 to 10."
    "In an install the bootstrap render fails. A running cluster does not apply the KubeletConfig."
    "Remove or correct the setting."

    RuntimeConfig "invalid-runtime-config" Error Always
    "A ContainerRuntimeConfig has an unknown `logLevel` or `defaultRuntime`, a `pidsLimit` under 20, or a `logSizeMax` of 8 KiB or less."
    "In an install the bootstrap render fails. A running cluster does not apply the ContainerRuntimeConfig."
    "Correct the value."

    CgroupV1 "cgroup-v1" Error NeedsRelease
    "From 4.19, the Node config sets `cgroupMode: v1`."
    "These releases no longer support cgroup v1, and refuse the value."
    "Remove `cgroupMode`, or set it to `v2`."

    PerformanceProfile "performance-profile" Warning NeedsRelease
    "A PerformanceProfile matches no pool, which is an error in an install. On 4.14 and 4.15, the rule also reports an install that has a profile but does not state its cgroup mode."
    "A profile without a pool stops an install, and in a running cluster it takes effect late or never. Without a stated cgroup mode, the mode changes after the bootstrap render has been made."
    "Add the pool's manifest, and a Node config with `cgroupMode`."

    TuningMismatch "tuning-mismatch" Warning NeedsInstallAndRelease
    "From a PerformanceProfile, a Tuned or a related manifest, the Node Tuning Operator makes different configs for the masters in the cluster than it does on the bootstrap host."
    "If it writes those configs before the cluster first renders the master pool, the install dies with `rendered-master-… not found`. Otherwise the masters reboot one more time."
    "Follow the finding's own fix, or apply the object once the install has finished."

    UndefinedTunedProfile "undefined-tuned-profile" Warning Always
    "A Tuned includes or recommends a profile that is not one of TuneD's own, and that no Tuned or PerformanceProfile in the inputs defines. This is only a note if the name is that of a PerformanceProfile's profile and the inputs hold no PerformanceProfile."
    "TuneD cannot load the profile, so none of its settings reach the nodes."
    "Correct the name, or add the Tuned that defines it."

    RepeatedTunedKey "repeated-tuned-key" Warning Always
    "One section of a Tuned's profile gives the same key two values."
    "Only the last value counts, so a kernel argument or a setting is lost."
    "Give each value a key of its own, such as `cmdline_first` and `cmdline_second`, or join them on one line."

    SingletonName "singleton-name" Warning Always
    "A FeatureGate, Node, APIServer or Image config has a name other than `cluster`. For an Image config this is an error."
    "The cluster ignores the object. The bootstrap render takes an Image config of any name, so in that case the two renders differ."
    "Name it `cluster`."

    OsImage "os-image-override" Warning NeedsRelease
    "One of your configs sets `osImageURL`. This is only a note if the release honours the field and the image is named by its digest."
    "Before 4.12 the field has no effect. From 4.12 the pool stays on your image and no longer gets the OS of each new release. If the image is named by a tag, nodes may get different images."
    "Name the image by its digest, or remove `osImageURL`."

    PrunedKey "pruned-key" Error NeedsRelease
    "From 4.4 to 4.14, `spec.config` has a key that the API server drops. This is an error if it changes the masters' render in an install, and otherwise a warning."
    "The bootstrap render keeps the key while the cluster loses it, so the two renders differ."
    "Remove the key."

    FatalKubeletSetting "fatal-kubelet-setting" Error Always
    "The kubelet would refuse a value in its `kubelet.conf`, whether that comes from a KubeletConfig, a PerformanceProfile or a MachineConfig. The rule checks reservations, eviction thresholds and grace periods, reserved memory and CPUs, the bounds of garbage collection, manager policies, unsafe sysctls, taints, settings whose feature gate is known to be off, and other ranges and names. It does not check paths on the node."
    "The operator rolls the setting out, and the first node does not come back from its reboot."
    "Correct the value."

    RiskyKubeletSetting "risky-kubelet-setting" Warning Always
    "A reservation has the wrong unit, or a kubelet setting works only on a node of the right size or with the right feature gate. An `evictionHard` that leaves out some of the default thresholds gives a note."
    "The kubelet may not start, or the node is not protected as intended."
    "Give reservations a unit such as `500m` or `2Gi`, and state every value that the setting depends on."

    IgnoredSetting "ignored-setting" Warning Always
    "A KubeletConfig has a setting that never reaches the kubelet. It gives `0`, `false` or an empty value to something that the operator's own `kubelet.conf` sets, or its `systemReserved` has a key other than `cpu`, `memory` and `ephemeral-storage`."
    "The nodes reboot, and the kubelet still runs with the operator's value."
    "Remove it, or use a value that is not zero, such as `-1` for `podPidsLimit`."

    InvalidProfile "invalid-performance-profile" Error Always
    "A PerformanceProfile is invalid. Its CPU sets overlap, are empty or do not parse, or its huge pages, hints, frequencies, selectors or device ids are wrong. The rule also reports a profile that does not fit its pool or its nodes, or that has the same node selector as another."
    "A running cluster refuses the profile. In an install it either reaches the nodes unchecked, or stops the bootstrap."
    "Give each CPU to one set, and correct the value."

    ReleaseShutOut "release-image-shut-out" Warning Always
    "The allowed or blocked registries, a signature policy or a blocked source keep the nodes from pulling the release's own images. This is an error if the inputs say which release image the cluster uses."
    "The cluster's own pods do not start when they have to pull their image, and an upgrade stops."
    "Allow the repositories that the images are named after, as well as their mirrors."

    InvalidPullSecret "invalid-pull-secret" Error Always
    "The cluster's pull secret is not JSON, or an `auth` in it is not the base64 of `user:password`."
    "Pulls from that registry fail. Usually pulls from all registries fail, because the kubelet drops the whole file."
    "Encode each login with `printf %s user:password | base64 -w0`."

    UnreadableRuntimeFile "unreadable-runtime-file" Error Always
    "A config writes a `crio.conf`, a drop-in for it or a `storage.conf` that is not valid TOML, or a `policy.json` that is malformed."
    "CRI-O does not start, or cannot pull any image."
    "Correct the file."

    FatalCrioSetting "fatal-crio-setting" Error Always
    "A `crio.conf` or a drop-in for it has a value of the wrong type, or one that CRI-O refuses. The rule checks log levels and sizes, cgroup settings, CPU lists, ulimits, sysctls, capabilities, workloads and the default runtime. It gives a warning if a config that is not among the inputs could put the value right."
    "CRI-O does not start, so the first node does not come back from its reboot."
    "Correct the value. `man crio.conf` describes each key."

    UnknownCrioKey "unknown-crio-key" Warning NeedsRelease
    "A `crio.conf` or a drop-in for it has a key or table that the release's CRI-O does not know, or has a key in the wrong table."
    "CRI-O ignores the key and does not tell you, so the nodes reboot and nothing changes."
    "Correct the key or move it to its table. `man crio.conf` lists the keys of each table."

    SshdConfig "invalid-sshd-config" Warning NeedsRelease
    "A config writes an `sshd_config`, or a drop-in for it, with a keyword or value that sshd refuses. From 4.13, the rule also reports a whole `sshd_config` without the `Include` line for `sshd_config.d`."
    "With a bad line, sshd does not start. Without the `Include` line, sshd does not find the SSH keys of the user `core`. The node stays Ready, so you find out only when you need SSH."
    "Correct the line. `sshd -t -f FILE` tests a file."

    ChronyConfig "invalid-chrony-config" Warning Always
    "A config writes a `chrony.conf` with a line that chronyd refuses. Examples are a directive of ntpd such as `restrict`, two servers on one line, and a comment at the end of a line."
    "chronyd does not start. The node stays Ready while its clock drifts, until certificates or etcd fail."
    "Correct the line. `chronyd -p -f FILE` tests a file."

    IgnoredNetworkFile "ignored-network-file" Warning Always
    "NetworkManager will ignore a connection profile or a dispatcher script. A profile must belong to root, be closed to everyone else, and be valid. A script must belong to root, be executable, and be writable by nobody else."
    "The interface is not set up as you meant, or the script never runs. Only the node's journal says why."
    "Give a profile the mode 0600, and a dispatcher script the mode 0755."

    NetworkManagerConfig "invalid-network-manager-config" Error Always
    "A config writes a `NetworkManager.conf`, or a drop-in for it, that does not parse. A comment that begins with `;` is enough."
    "NetworkManager does not start, so the node comes back from its reboot without a network."
    "Correct the line. Every setting needs a section above it, and comments begin with #."

    UnloadableUnit "unloadable-unit" Warning Always
    "systemd will refuse to load a unit with its drop-ins. Examples are a service with no `ExecStart` or with two, a command with an open quotation or a stray `%`, and a mount unit that is not named after its path. For `kubelet.service` and `crio.service` this is an error."
    "The unit never runs, and neither does any unit that requires it."
    "Correct the unit. `systemd-analyze verify FILE` tests it."

    IgnoredUnitLine "ignored-unit-line" Warning Always
    "systemd will ignore a line of a unit or drop-in. The key is misspelt or stands in the wrong section, the value is not one that the key takes, or a dependency is not the whole name of a unit."
    "The unit runs without that setting, and only the node's journal says so."
    "Correct the line. `systemd-analyze verify FILE` lists the lines that systemd ignores."

    UnitNeverRuns "unit-never-runs" Warning Always
    "A unit is enabled, but has no `[Install]` section and nothing else starts it. The rule also reports a script that a unit runs, if it is not executable, has no `#!` line or has Windows line endings."
    "The nodes reboot, and the unit's work is never done."
    "Add the `[Install]` section, or make the script executable."

    OverriddenSetting "overridden-setting" Warning Always
    "A setting for a unit, for CRI-O or for sshd loses to a drop-in of the operator or of the OS. An example is an `ExecStart` that a stock drop-in with a later name resets. The operator's drop-ins are known only if you pass a dump with `--against`, or check an install with its release image."
    "Your file reaches the node, but the setting has no effect."
    "Rename your drop-in. systemd and CRI-O take the last value in the order of names, and sshd takes the first."

    UnreadDropIn "unread-drop-in" Warning Always
    "A file lies in a drop-in folder, such as `/etc/sysctl.d` or `/etc/udev/rules.d`, without the extension that the folder's program looks for. The rule also reports a drop-in for sshd if `sshd_config` does not include that folder, which it does not before 4.13."
    "The file reaches the node, and nothing reads it."
    "Give the file the extension that the message names."

    AbsentDevice "absent-device" Warning Always
    "A file system, RAID array, LUKS volume, mount unit or swap unit names a partition label that no config makes. The rule also reports the name of a file system, array or volume that no config makes, if the configs make another that nothing uses."
    "Unless the disk already has the device, Ignition waits for it until the first boot fails, or the unit never starts."
    "Use the same name where the device is made and where it is used."

    Ipv6Disabled "ipv6-disabled" Warning Always
    "A MachineConfig, PerformanceProfile or Tuned sets the kernel argument `ipv6.disable=1`, and the cluster uses or may use OVN-Kubernetes. This is an error if the cluster uses IPv6. The `disable_ipv6` sysctls give a warning in a cluster that is known to use IPv6, and otherwise a note."
    "OVN-Kubernetes needs IPv6 in the kernel even in an IPv4 cluster. Its pods crash, the node stays NotReady, and upgrades stop."
    "Remove the setting. To keep IPv6 addresses off one interface, set `ipv6.method` to `disabled` in its NetworkManager profile."

    VolatilePath "volatile-path" Warning Always
    "A config writes a file under `/run`, `/tmp`, `/dev`, `/proc` or `/sys`."
    "The file is gone after the reboot, and the machine-config daemon degrades the node because it is missing."
    "Put it under `/etc` or `/var`, or let a unit or `tmpfiles.d` write it."

    UnknownOwner "unknown-owner" Warning Always
    "A file belongs to a user or group that the OS does not have and that no config creates. This is only a note if an extension or a custom OS image may bring the name."
    "The machine-config daemon cannot look the name up, and degrades the node."
    "Use a numeric `id`."

    UnknownUnit "unknown-unit" Warning Always
    "A config enables a unit, but no config gives its contents and the OS is not known to have it. Up to 4.19, disabling such a unit is reported too. This is only a note if an extension or a custom OS image may bring the unit."
    "Nothing runs. From 4.7 to 4.19, the machine-config daemon also degrades the node."
    "Give its contents, correct its name, or leave `enabled` out."

    MaskedEssentialUnit "masked-essential-unit" Error Always
    "A config masks `kubelet.service` or `crio.service`."
    "The node does not come back from its reboot, and no later config can reach it."
    "Remove the mask."

    RefusedInput "refused-input" Error NeedsRelease
    "The operator refuses to generate configs from a Node config, a FeatureGate, a ControllerConfig or a template. The rule also reports a config or pool that does not fit its OS image stream, such as one that asks for runc on RHEL 10."
    "In an install the bootstrap render fails. In a running cluster the pool gets no new render."
    "Correct the field that the message names."

    NotSimulated "not-simulated" Note Always
    "mclens cannot work out what a changed object does to the render, because it does not simulate that generator or lacks an input for it. An object in a policy that holds a template is reported too."
    "The effect on the nodes is unknown, so with `--against` mclens assumes a reboot. This note never changes the exit code."
    "You need not change anything. The other rules still check the object."
}
