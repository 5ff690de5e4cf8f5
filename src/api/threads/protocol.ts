import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { OpenOptions } from '../../app/open.ts';
import type { GlobalFiles } from '../global-environment.ts';
import type { Count } from '../monitoring/metrics.ts';
import type { Rules } from '../policy/evaluate.ts';
import type { Settings } from '../settings.ts';

// What the main thread and its worker threads send each other.

/** All that a thread needs to open the same state and cloud as the main thread, with connections of its own. */
export interface ThreadSetup {
  readonly settings: Settings;
  readonly options: Pick<OpenOptions, 'env' | 'cwd' | 'keyFile' | 'plugins' | 'limits'>;
  readonly debug: boolean;
  readonly globalFiles: GlobalFiles | undefined;
  readonly listensAt: string;
  /** The name of the `BroadcastChannel` that carries each `Notice`. */
  readonly channel: string;
}

/** A hint that a root stack was written to, or sent a message. */
export type Notice = readonly [rootId: string, what: 'state' | 'inbox'];

export interface ForwardedRequest {
  readonly method: string;
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: string | undefined;
  /** The policy may have changed since the thread began. */
  readonly rules: Rules;
}

export interface ForwardedReply {
  readonly status: number;
  readonly headers: OutgoingHttpHeaders;
  readonly body: Uint8Array;
}

export interface FeedRequest {
  readonly id: string;
  readonly headers: IncomingHttpHeaders;
  /** Absent for the list of stacks. */
  readonly stack: string | undefined;
  readonly rules: Rules;
}

/** What a worker thread does for the main thread. */
export interface Tasks {
  /** Resolves once the thread can answer requests without loading anything more. */
  prepare(): Promise<void>;
  answer(request: ForwardedRequest): Promise<ForwardedReply>;
  /** Works on a root stack until nothing is left to do. False if the stack is not of this server's cloud. */
  operate(rootId: string): Promise<boolean>;
  openFeed(feed: FeedRequest): Promise<void>;
  /** The feed's next frame as JSON, if anything has changed. */
  nextFrame(id: string): Promise<string | undefined>;
  closeFeed(id: string): Promise<void>;
  /** With `deliver`, the queues of event sinks are emptied first, however long that takes. */
  close(options: { deliver: boolean }): Promise<void>;
}

export type ThreadMessage =
  | { readonly kind: 'log' | 'debug'; readonly line: string }
  | { readonly kind: 'counts'; readonly counts: readonly Count[] }
  /** A request has left work for this root stack. */
  | { readonly kind: 'dispatch'; readonly rootId: string };
