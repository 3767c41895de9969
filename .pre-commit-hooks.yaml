# Many rules span files, so a hook checks whole directories, and not only what is staged. `args` names them.
- id: mclens
  name: mclens check
  description: Check MachineConfigs and their inputs. pre-commit builds mclens, which takes a few minutes once.
  language: rust
  entry: mclens check
  args: [.]
  files: \.(ya?ml|json|ign|bu)$
  pass_filenames: false
- id: mclens-system
  name: mclens check
  description: Check MachineConfigs and their inputs, with the mclens that is on the PATH.
  language: system
  entry: mclens check
  args: [.]
  files: \.(ya?ml|json|ign|bu)$
  pass_filenames: false
