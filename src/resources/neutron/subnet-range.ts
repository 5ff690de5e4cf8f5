import type { Problem, Siblings } from '../../provider/resource-type.ts';
import { contains, parseBlock } from '../../runtime/ip.ts';

/** Refuses a fixed address that lies outside its subnet, where the same template makes that subnet. */
export function addressOutsideSubnet(
  { peer }: Siblings,
  subnet: string | undefined,
  address: string | undefined,
  path: Problem['path'],
): Problem[] {
  const { cidr, CidrBlock } = peer(subnet)?.properties ?? {};
  const range = String(cidr ?? CidrBlock);
  const [outer, inner] = [parseBlock(range), parseBlock(address ?? '')];
  if (!outer || !inner || contains(outer, inner)) return [];
  return [{ path, message: `the address ${address} is outside its subnet, ${range}` }];
}
