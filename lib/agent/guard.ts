import type { ToolCall } from "../providers/model.ts";
import { type CommandResult, succeeded } from "../runtime/result.ts";
import { parseObject } from "../support/json.ts";
import { headline } from "../support/text.ts";
import { mayWait, sleeps, startsInBackground, startsJob } from "./waiting.ts";

const longestCycle = 8;
const nothingNewLimit = 10;
const strikeLimit = 3;
/** A result that differs only in its times gets more tries than an identical one, since the times may be the point. */
const repeatLimits = { identical: 2, alike: 4 };
/** Whatever it prints, a command that keeps failing with nothing done about it is not getting anywhere. */
const failureLimit = 8;
/** How often in a row a model may look at something that is not moving, while it waits. */
const pollLimit = 30;
/** How many repeats in a row are borne from calls that change something each time, as by adding a line or a job. */
const routineLimit = 40;

type Hash = number | bigint;

/** Refuses only repetition that cannot bring anything new. Its memory is its own, so compaction cannot erase it. */
export interface LoopGuard {
  /** Why this call must not run, if it must not. */
  refusal(call: ToolCall): string | undefined;
  /** Gives advice to add to the result, if there is any. */
  record(call: ToolCall, result: CommandResult, mayHaveChanged: boolean): string | undefined;
  /** It has objected several times with no progress between. */
  isStuck(): boolean;
}

interface TaskActivity {
  workspaceState(): Hash;
  /** Moves on with every change, also one that a job, a worker or a hook makes between two calls. */
  revision(): number;
  /** A job or a worker is running. */
  isWaiting(): boolean;
}

/** What differs between two runs of a program that did the same thing. */
const noise = new RegExp(
  [
    /\d+(?:[.,]\d+)?\s?(?:[nµum]?s|secs?|seconds?|min(?:utes?)?|m)\b/, // durations
    /(?:duration\w*|elapsed|took|time|seed|pid|port)["' :=]+[\d.,]+/, // named durations, seeds and ids
    /\d{4}-\d\d-\d\d(?:[T _]\d\d[:_-]?\d\d[\d:._,+Z-]*)?|\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?|\b1\d{9}(?:\d{3})?\b/, // times
    /(?:\/tmp|\/var\/folders|\\Temp)[\\/][^\s:'")]+|\btmp\.?\w{6,}/, // temporary names
    /0x[\da-f]{6,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|\(node:\d+\)|localhost:\d{5}|127\.0\.0\.1:\d{5}/, // addresses
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
);

export const withoutNoise = (output: string): string => output.replace(noise, "#");

function callKey({ name, arguments: text }: ToolCall): Hash {
  const input = parseObject(text);
  if (!input) return Bun.hash(name + text);
  // A reworded description or comment does not make a command a different one.
  if (name === "bash") input.command = String(input.command).replace(/^#.*\n|\s+# [^"'\n]*$/g, "");
  const fields = Object.entries(input).filter(([field]) => field !== "description");
  return Bun.hash(name + JSON.stringify(fields.sort(([a], [b]) => (a < b ? -1 : 1))));
}

function hashesOf({ name }: ToolCall, { status, error, text, changes }: CommandResult): { exact: Hash; alike: Hash } {
  const whole = `${status} ${error} ${text} ${changes?.[0]?.diff}`;
  const exact = Bun.hash(whole);
  // The numbers in a file or an edit are content.
  return { exact, alike: name === "bash" || name === "cadet" ? Bun.hash(withoutNoise(whole)) : exact };
}

interface Repeat {
  exact: Hash;
  alike: Hash;
  identicalTimes: number;
  alikeTimes: number;
  onlyLooks: boolean;
}

/** Counts how often each command has failed since another call did something that could mend it. */
function watchFailures() {
  const counts = new Map<Hash, number>();
  return {
    record(key: Hash, hasFailed: boolean, mayHaveChanged: boolean): void {
      const count = counts.get(key) ?? 0;
      if (mayHaveChanged && (!hasFailed || count === 0)) counts.clear();
      if (hasFailed) counts.set(key, count + 1);
      else counts.delete(key);
    },
    isHopeless: (key: Hash): boolean => (counts.get(key) ?? 0) >= failureLimit,
    forget: () => counts.clear(),
  };
}

/** Counts the calls in a row that were all made before, with results that differ only in their ids. */
function watchRoutine() {
  const shapes = new Set<Hash>();
  const calls = new Set<Hash>();
  let count = 0;
  return {
    record({ name }: ToolCall, key: Hash, { text }: CommandResult): void {
      // cadet numbers its jobs and todos, and git names its commits. A program's own numbers may show progress.
      const ids = name === "cadet" ? /\d+/g : /(?<=^\[\S+ )[\da-f]{7,}(?=\])/gm;
      const lines = new Set(text.replace(ids, "#").split(/\n */));
      const shape = Bun.hash(`${key} ${[...lines]}`);
      count = shapes.has(shape) ? count + 1 : 0;
      shapes.add(shape);
      calls.add(key);
    },
    goesOnWith: (key: Hash): boolean => count >= routineLimit && calls.has(key),
  };
}

/** Recognises a timing that is taken again after the files have changed, as when two versions are compared in turn. */
function watchMeasurements({ workspaceState }: TaskActivity) {
  const last = new Map<Hash, { exact: Hash; changes: number }>();
  let state = workspaceState();
  let changes = 0;
  return (key: Hash, exact: Hash, isSuccess: boolean): boolean => {
    const earlier = last.get(key);
    const isAfterChange = earlier !== undefined && earlier.changes !== changes;
    if (workspaceState() !== state) [state, changes] = [workspaceState(), changes + 1];
    last.set(key, { exact, changes });
    return isSuccess && isAfterChange && earlier.exact !== exact;
  };
}

/** Notices files that keep going back to an earlier state, as when an edit is made and unmade in turn. */
function watchReverts({ workspaceState }: TaskActivity) {
  let state = workspaceState();
  const visits = new Map([[state, 1]]);
  let strikes = 0;
  let hasLearned = false;
  return {
    /** True when the call that has just run was such a revert. */
    record(showedSomethingNew: boolean): boolean {
      hasLearned ||= showedSomethingNew;
      if (workspaceState() === state) return false;
      state = workspaceState();
      const count = (visits.get(state) ?? 0) + 1;
      visits.set(state, count);
      // Comparing two states, as with `git stash`, is useful while each round prints something new.
      if (count === 1) strikes = 0;
      else if (count > 2) strikes += hasLearned ? 1 / 4 : 1;
      const isPointlessRevert = count > 2 && !hasLearned;
      hasLearned = false;
      return isPointlessRevert;
    },
    isStuck: () => strikes >= strikeLimit,
  };
}

export function createLoopGuard(activity: TaskActivity): LoopGuard {
  const repeats = new Map<Hash, Repeat>();
  const seen = new Set<Hash>();
  const reverts = watchReverts(activity);
  const failures = watchFailures();
  const routine = watchRoutine();
  const isMeasurement = watchMeasurements(activity);
  let hasBackgroundProcess = false;
  let afterLastCall = { revision: activity.revision(), wasWaiting: false, hasSlept: false };
  let recent: { call: Hash; step: Hash }[] = [];
  let callsWithNothingNew = 0;
  let refusals = 0;
  let polls = 0;

  function wouldRepeatCycle(call: Hash): boolean {
    for (let length = 2; length <= longestCycle && 2 * length <= recent.length; length++) {
      const [earlier, later] = [recent.slice(-2 * length, -length), recent.slice(-length)];
      const isOneCall = later.every((each) => each.call === call);
      if (!isOneCall && later[0]?.call === call && later.every(({ step }, index) => step === earlier[index]?.step))
        return true;
    }
    return false;
  }

  function isPoll(call: ToolCall): boolean {
    if (polls >= pollLimit || startsJob(call)) return false;
    if (sleeps(call) || afterLastCall.hasSlept) return true;
    const looks = repeats.get(callKey(call))?.onlyLooks || mayWait(call);
    return looks && (activity.isWaiting() || hasBackgroundProcess);
  }

  /** What gave the same result before may give another now. */
  function forgetResults(): void {
    repeats.clear();
    failures.forget();
    recent = [];
  }

  function hasChangedMeanwhile(): boolean {
    const { revision, wasWaiting } = afterLastCall;
    return revision !== activity.revision() || (wasWaiting && !activity.isWaiting());
  }

  function objection(call: ToolCall): string | undefined {
    const key = callKey(call);
    const { identicalTimes = 0, alikeTimes = 0 } = repeats.get(key) ?? {};
    if (identicalTimes >= repeatLimits.identical)
      return "It already gave the same result twice, and nothing has changed since.";
    if (alikeTimes >= repeatLimits.alike)
      return `It gave the same result ${alikeTimes} times, but for times and temporary names.`;
    if (failures.isHopeless(key)) return `It has failed ${failureLimit} times, with nothing done to mend it.`;
    if (wouldRepeatCycle(key)) return "It would start a sequence that has already run twice with the same results.";
    if (routine.goesOnWith(key)) return `Your last ${routineLimit} calls only repeated earlier ones.`;
    if (callsWithNothingNew < nothingNewLimit) return undefined;
    callsWithNothingNew = 0;
    return `Your last ${nothingNewLimit} calls showed nothing new.`;
  }

  return {
    refusal(call) {
      if (hasChangedMeanwhile()) forgetResults();
      const reason = isPoll(call) ? undefined : objection(call);
      if (!reason) return undefined;
      refusals++;
      return `Not run: ${headline(`${call.name} ${call.arguments}`, 160)}\n${reason} Use what you have, try something different, or finish.`;
    },
    record(call, result, mayHaveChanged) {
      const followsSleep = afterLastCall.hasSlept;
      const isLookWhileWaiting = isPoll(call);
      hasBackgroundProcess ||= startsInBackground(call);
      afterLastCall = {
        revision: activity.revision(),
        wasWaiting: activity.isWaiting(),
        hasSlept: sleeps(call),
      };
      if (result.waited) {
        forgetResults();
        callsWithNothingNew = 0;
        return undefined;
      }
      const key = callKey(call);
      if (!isLookWhileWaiting) routine.record(call, key, result);
      const { exact, alike } = hashesOf(call, result);
      const measures = isMeasurement(key, exact, succeeded(result)) && exact !== alike;
      const comparedHash = measures ? exact : alike;
      const step = Bun.hash(`${key} ${comparedHash}`);
      // Two different changes often print the same thing, or nothing, and are progress all the same.
      const novelty = mayHaveChanged ? step : comparedHash;
      const isNew = !seen.has(novelty);
      const wasPoll = !isNew && isLookWhileWaiting;
      seen.add(novelty);
      if (isNew) [callsWithNothingNew, refusals, polls] = [0, 0, 0];
      else if (!wasPoll) callsWithNothingNew++;
      // A sleep and the look after it are one poll.
      else if (sleeps(call) || !followsSleep) polls++;
      failures.record(key, !succeeded(result) && !isLookWhileWaiting, mayHaveChanged);
      if (isNew && mayHaveChanged) repeats.clear();
      const earlier = repeats.get(key);
      const identicalTimes = earlier?.exact === exact ? earlier.identicalTimes + 1 : 1;
      const alikeTimes = earlier?.alike === alike && !measures ? earlier.alikeTimes + 1 : 1;
      repeats.set(key, { exact, alike, identicalTimes, alikeTimes, onlyLooks: !mayHaveChanged });
      recent = [...recent.slice(1 - 2 * longestCycle), { call: key, step }];

      if (reverts.record(isNew && call.name === "bash" && result.text !== ""))
        return "The files are back in a state that they have been in twice before. Try something different, or finish.";
      return wasPoll && activity.isWaiting()
        ? "Nothing new yet. To wait for a job, use `job wait` instead of asking again."
        : undefined;
    },
    isStuck: () => refusals >= strikeLimit || reverts.isStuck(),
  };
}
