/** What a stack's URL is made of. */
export interface StackAddress {
  readonly project: string;
  readonly stack_name: string;
  readonly id: string;
}

export interface Link {
  readonly href: string;
  readonly rel: string;
}

/** The URLs of this server, as one client sees them. */
export class Links {
  readonly origin: string;

  constructor(origin: string) {
    this.origin = origin;
  }

  url({ project, stack_name, id }: StackAddress, ...below: string[]): string {
    const segments = [project, 'stacks', stack_name, id, ...below];
    // The round trip through UTF-8 replaces lone surrogates, on which `encodeURIComponent` throws.
    return `${this.origin}/v1/${segments.map((part) => encodeURIComponent(Buffer.from(part).toString())).join('/')}`;
  }

  to(rel: string, stack: StackAddress, ...below: string[]): Link {
    return { href: this.url(stack, ...below), rel };
  }
}
