import {
  badRequest,
  conflict,
  forbidden,
  noContent,
  notFound,
  ok,
  owns,
  type Reply,
  type Request,
  type Route,
  route,
} from '../kit/index.ts';
import { type Image, images, ownImage, visibleImage } from './images.ts';

function shared(image: Image): Image {
  if (image.visibility !== 'shared') throw forbidden('Only shared images have members.');
  return image;
}

function show(image: Image, member: string): object {
  if (!Object.hasOwn(image.members, member))
    throw notFound(`${member} not found in the member list of the image ${image.id}.`);
  const { id, members, created_at, updated_at } = image;
  return {
    image_id: id,
    member_id: member,
    status: members[member],
    created_at,
    updated_at,
    schema: '/v2/schemas/member',
  };
}

function list(request: Request<'id'>): Reply {
  const image = shared(visibleImage(request));
  const { caller } = request;
  const seen = Object.keys(image.members).filter((member) => owns(caller, image) || member === caller.projectId);
  return ok({ members: seen.map((member) => show(image, member)), schema: '/v2/schemas/members' });
}

function setMember({ cloud }: Request, { id, members }: Image, member: string, status: string): Reply {
  return ok(show(images(cloud).update(id, { members: { ...members, [member]: status } }), member));
}

function add(request: Request<'id'>): Reply {
  const image = shared(ownImage(request));
  const { member } = request.body;
  if (typeof member !== 'string' || !member) throw badRequest('Member to be added not specified');
  if (Object.hasOwn(image.members, member)) {
    throw conflict(`The target member ${member} is already associated with image ${image.id}.`);
  }
  return setMember(request, image, member, 'pending');
}

function setStatus(request: Request<'id' | 'member'>): Reply {
  const { caller, params, body } = request;
  const image = shared(visibleImage(request));
  show(image, params.member);
  if (!caller.admin && caller.projectId !== params.member) throw forbidden("You are not permitted to modify 'status'.");
  const status = String(body.status);
  if (!['pending', 'accepted', 'rejected'].includes(status)) throw badRequest(`Invalid status: ${status}`);
  return setMember(request, image, params.member, status);
}

function remove(request: Request<'id' | 'member'>): Reply {
  const image = shared(ownImage(request));
  show(image, request.params.member);
  const remaining = Object.entries(image.members).filter(([member]) => member !== request.params.member);
  images(request.cloud).update(image.id, { members: Object.fromEntries(remaining) });
  return noContent;
}

export const memberRoutes: Route[] = [
  route('listMembers', 'GET /images/:id/members', list),
  route('createMember', 'POST /images/:id/members', add),
  route('updateMember', 'PUT /images/:id/members/:member', setStatus),
  route('deleteMember', 'DELETE /images/:id/members/:member', remove),
];
