// Real work beside the peers, in repositories of three sizes.
import { cadet, cadetWith, peers } from "../agents.ts";
import { takeTurns } from "../measure.ts";
import { emptyHome, generatedRepository, places } from "../places.ts";
import { runRealWork } from "../real-work.ts";
import { bestPeer, printAgainstPeers, printAgainstYardsticks } from "../table.ts";

const scanning = cadetWith("-Dcheckpoints.intercept=false");

/** A first round is enough to fill an agent's caches. */
const compareWork = (agents, place) =>
  takeTurns(agents, (agent) => runRealWork(agent, place), { warmUp: (agent) => runRealWork(agent, place, 1) });

/** As in a fresh container. Only the quickest peer takes part, since an empty home makes no peer quicker. */
function compareInEmptyHomes(place, peerName) {
  const agents = [cadet, ...peers.filter(({ name }) => name === peerName)];
  return takeTurns(agents, (agent) => {
    emptyHome(agent, place);
    return runRealWork(agent, place);
  });
}

export async function work() {
  const [small, large] = [places.filter(({ isLarge }) => !isLarge), places.filter(({ isLarge }) => isLarge)];
  for (const place of [...small, ...small.map(() => generatedRepository(12_000)), ...large]) {
    const results = await compareWork([cadet, ...peers], place);
    const [quickest, quickestMs] = bestPeer(results, "ms");
    const fresh = await compareInEmptyHomes(place, quickest);
    printAgainstPeers(`Real work (${place.name})`, [
      ["The whole task", results, "ms", " ms", { times: place.isLarge ? 1 / 3 : 1 / 4 }],
      ["With an empty home folder", fresh, "ms", " ms", place.isLarge && { times: 1 / 2 }],
      ["One read", results, "readMs", " ms"],
      ["One edit", results, "editMs", " ms"],
      ["One changing command", results, "writeMs", " ms", { times: small.includes(place) ? 1 / 2 : 1 / 1.5 }],
      ["One test command", results, "testMs", " ms"],
      ["Peak memory", results, "peakMb", " MB", { times: 1 / 2 }],
    ]);
    const fallback = (await compareWork([scanning], place))[scanning.name];
    printAgainstYardsticks("", [
      ["The fallback's whole task", fallback?.ms, " ms", undefined, quickest, quickestMs],
      ["Its changing command", fallback?.writeMs, " ms", undefined, ...bestPeer(results, "writeMs")],
      ["Its peak memory", fallback?.peakMb, " MB", undefined, ...bestPeer(results, "peakMb")],
    ]);
  }
}
