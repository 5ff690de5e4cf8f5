// Imports point down this list only. docs/architecture.md says what each room is for.
const ROOMS = ['cli', 'api', 'stacks', 'resources', 'engine', 'openstack', 'store', 'template', 'runtime'];

const inRooms = (rooms) => `^src/(${rooms.join('|')})/`;
const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

module.exports = {
  forbidden: [
    ...ROOMS.slice(1).map((room, index) =>
      forbid(`${room}-imports-upward`, { path: inRooms([room]) }, { path: inRooms(ROOMS.slice(0, index + 1)) }),
    ),
    forbid('sandbox-stands-alone', { path: '^src/sandbox/' }, { path: inRooms(ROOMS.slice(0, -1)) }),
    forbid('no-sandbox-branch', { path: inRooms(ROOMS.slice(3)) }, { path: '^src/sandbox/' }),
    forbid('types-know-no-sql', { path: inRooms(['resources', 'openstack']) }, { path: '^src/store/' }),
    forbid(
      'engine-knows-no-service',
      { path: '^src/engine/' },
      { path: '^src/openstack/', pathNot: '^src/openstack/(cloud|errors)\\.ts$' },
    ),
    forbid('web-imports-only-types', { path: '^web/' }, { path: '^src/', dependencyTypesNot: ['type-only'] }),
    forbid('no-cycles', {}, { circular: true, viaOnly: { dependencyTypesNot: ['type-only', 'dynamic-import'] } }),
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};
