/** The fixed parts of wrapped user data. They run in the guest, where heat-cfntools expects their paths. */

const DATA_FOLDER = '/var/lib/heat-cfntools';

export const cloudConfig = (user: string | undefined): string =>
  `${user ? `user: ${JSON.stringify(user)}\n` : ''}output: {all: '| tee -a /var/log/cloud-init-output.log'}\n`;

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

const addUser = (user: string): string => `if ! id ${quoted(user)} >/dev/null 2>&1; then
  useradd -m ${quoted(user)}
  printf '%s ALL=(ALL) NOPASSWD: ALL\\n' ${quoted(user)} >> /etc/sudoers
fi
`;

export const bootHook = (user: string | undefined): string => `#!/bin/sh
${user ? addUser(user) : ''}# Templates call the cfn tools by their paths under /opt/aws/bin.
command -v cfn-create-aws-symlinks >/dev/null && cfn-create-aws-symlinks
exit 0
`;

export const PART_HANDLER = `#part-handler
# Saves each text/x-cfninitdata part where heat-cfntools and os-collect-config look for it.
import os

FOLDERS = ("${DATA_FOLDER}", "/var/lib/cloud/data")


def list_types():
    return ["text/x-cfninitdata"]


def handle_part(data, ctype, filename, payload):
    if ctype not in list_types():
        return
    content = payload if isinstance(payload, bytes) else payload.encode("utf-8")
    for folder in FOLDERS:
        if not os.path.isdir(folder):
            os.makedirs(folder, 0o700)
        with open(os.path.join(folder, os.path.basename(filename)), "wb") as target:
            target.write(content)
`;

/** Takes the place of Heat's `loguserdata.py`. It is a shell script, because not every image has a `python` command. */
export const RUN_USER_DATA = `#!/bin/sh
# Runs the template's user data, logs what it prints, and leaves a mark if it succeeds.
script=${DATA_FOLDER}/cfn-userdata
log=/var/log/heat-provision.log
touch "$log"
chmod 600 "$log"
chmod 700 "$script"
status=0
if [ "$(head -c 2 "$script")" = '#!' ]; then
  status=$({ { "$script" 2>&1 3>&-; echo $? >&3; } | tee -a "$log" >&2; } 3>&1)
else
  echo 'The user data is empty or does not start with #!, so it was not run.' >> "$log"
fi
if [ "$status" -ne 0 ]; then
  echo "The user data failed with status $status." | tee -a "$log" >&2
  exit "$status"
fi
touch ${DATA_FOLDER}/provision-finished
`;
