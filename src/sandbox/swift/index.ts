import type { HttpMethod } from '../../runtime/transport.ts';
import { type Reply, type Route, route, type SandboxService, swiftErrors } from '../kit/index.ts';
import { authorize, type SwiftRequest } from './access.ts';
import {
  deleteContainer,
  putContainer,
  showAccount,
  showContainer,
  updateAccount,
  updateContainer,
} from './containers.ts';
import { deleteObject, getObject, putObject, updateObject } from './objects.ts';

/** Swift does its own authorization, because temporary URLs and public containers need no token. */
function guarded(name: string, line: `${HttpMethod} /${string}`, handle: (request: SwiftRequest) => Reply): Route {
  const checked = (request: SwiftRequest): Reply => {
    authorize(request);
    return handle(request);
  };
  return route(name, line, checked, { open: true, raw: true });
}

export const swift: SandboxService = {
  name: 'swift',
  type: 'object-store',
  root: '/v1/AUTH_{project}',
  rootInCatalog: true,
  quotas: [],
  errors: swiftErrors,
  routes: [
    guarded('getAccount', 'HEAD /', showAccount),
    guarded('listContainers', 'GET /', showAccount),
    guarded('updateAccount', 'POST /', updateAccount),
    guarded('createContainer', 'PUT /:container', putContainer),
    guarded('getContainer', 'HEAD /:container', showContainer),
    guarded('listObjects', 'GET /:container', showContainer),
    guarded('updateContainer', 'POST /:container', updateContainer),
    guarded('deleteContainer', 'DELETE /:container', deleteContainer),
    guarded('createObject', 'PUT /:container/*object', putObject),
    guarded('getObject', 'GET /:container/*object', getObject),
    guarded('headObject', 'HEAD /:container/*object', getObject),
    guarded('updateObject', 'POST /:container/*object', updateObject),
    guarded('deleteObject', 'DELETE /:container/*object', deleteObject),
  ],
};
