import { defineComposite } from '../../provider/composite-type.ts';
import { ResourceFailure } from '../../provider/context.ts';
import { prop } from '../../provider/schema-builders.ts';
import { selectPath } from '../../template/value/select-path.ts';
import { map } from '../../template/value/value.ts';
import { nameOf } from '../heat/groups/attributes.ts';
import { fieldOf, sampleOf } from '../heat/groups/members.ts';

const OUTPUTS = 'Outputs.';

export const nestedStack = defineComposite({
  type: 'AWS::CloudFormation::Stack',
  doc: 'A nested stack. Its outputs are the attributes `Outputs.NAME`, and `Ref` gives its ARN.',
  properties: {
    TemplateURL: prop.string({
      required: true,
      updatable: true,
      doc: "Where the template is. It is read with the stack's other files, before anything is created.",
    }),
    Parameters: prop.exact(prop.map({ updatable: true, doc: "Values for the template's parameters." })),
    TimeoutInMinutes: prop.integer({ updatable: true, doc: 'How long the nested stack may take.' }),
  },
  openAttributes: true,

  expand(_ctx, { TemplateURL: file, Parameters: given = map(), TimeoutInMinutes: timeoutMinutes }) {
    if (file === undefined || given.kind !== 'map') return sampleOf();
    const parameters = new Map(Array.from(given.entries.keys(), (name) => [name, fieldOf(given, name)]));
    return { child: { template: { file }, parameters }, timeoutMinutes };
  },

  async attribute(child, path) {
    const name = nameOf(path);
    const output = name.slice(OUTPUTS.length);
    if (name.startsWith(OUTPUTS) && child.outputNames.includes(output)) {
      return selectPath(await child.output(output), path.slice(1));
    }
    const offered = child.outputNames.map((one) => OUTPUTS + one).join(', ');
    throw new ResourceFailure(`there is no attribute "${name}"; the nested stack has ${offered || 'no outputs'}`);
  },

  reference: async ({ projectId, name, id }) => `arn:openstack:heat::${projectId}:stacks/${name}/${id}`,
});
