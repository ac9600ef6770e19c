// The page of a campaign.

/**
 * @typedef {{signature?: string, reason?: string, message: string, runs: number, first_run: number,
 *            revision: number, shrunk: ?string, state?: string, evidence?: ?string,
 *            needs?: ?string[], settings?: string[],
 *            stack?: ?string, file_systems?: ?{summary: string}}} Group
 * @typedef {object} Status What `faultline status --json` prints.
 * @property {string[]} settings
 * @property {number} runs
 * @property {number} passed
 * @property {number} failed
 * @property {number} inconclusive
 * @property {number} short
 * @property {number} unconfirmed
 * @property {number} rejected
 * @property {number} states
 * @property {number} blocks
 * @property {number} seconds
 * @property {{runs: number, seconds: number, states: number, blocks: number}[]} curve
 * @property {Record<string, ?{run: number, runs_ago: number, seconds_ago: number}>} last_new
 * @property {?Code} code
 * @property {number} compared
 * @property {number} mismatches
 * @property {Group[]} findings
 * @property {Group[]} inconclusive_reasons
 * @property {string[]} assertions_reached
 * @property {string[]} assertions_unreached
 * @property {string[]} suppressed
 * @property {string[]} untested
 * @property {string[]} caught
 * @property {string[]} unmodelled
 * @property {Object<string, number>} unexpected_replies
 * @property {?string} error
 */

/**
 * @typedef {{steps: string, operands: string}} Kept
 * @typedef {object} Campaign What campaign/page.c adds.
 * @property {boolean} has_evidence Its runs are enough for a pass.
 * @property {string} name
 * @property {number} revision
 * @property {Kept[]} findings
 * @property {Kept[]} doubts
 * @property {Record<string, {tried: number, applied: number, findings: number}>} faults
 * @property {number} unrecorded
 */

/**
 * @param {Status} status
 * @param {Campaign} campaign
 */
function summaryPart(status, campaign) {
  const inState = (/** @type {string} */ wanted) => status.findings.filter(({state}) => state === wanted).length;
  const [found, unjudged, fixed] = ['failing', 'unjudged', 'fixed'].map(inState);
  const judged = !unjudged && campaign.has_evidence;
  const verdict = found ? 'finding' : judged ? 'pass' : 'inconclusive';
  const title = `${campaign.name}: ${found ? counted(found, 'distinct finding') : 'no finding'} in ` +
      counted(status.runs, 'run') + (fixed ? `, ${figure(fixed)} fixed` : '') +
      (unjudged ? `, ${figure(unjudged)} unjudged` : '');
  document.title = title;
  /** @type {[number, string][]} */
  const figures = [[status.passed, 'passed'], [status.failed, 'with a finding'],
    [status.inconclusive - status.short, 'inconclusive'], [status.rejected, 'rejected inputs'],
    [status.states, 'states seen']];
  if (status.short) figures.splice(2, 0, [status.short, 'short, without recovery']);
  const warnings = [
    status.error && `A worker stopped with an error: ${status.error}`,
    status.mismatches && `${figure(status.mismatches)} of ${counted(status.compared, 'repeated run')} ` +
        'differed from the first, so findings may not replay. `faultline doctor` shows where.',
    status.unconfirmed && `${counted(status.unconfirmed, 'run')} gave a finding that did not repeat.`,
  ];
  return [
    element('div', element(`span.verdict.${verdict}`, verdict), element('code', status.settings.join(' '))),
    element('h1', title),
    element('p.quiet', `faultline ran a cluster of ${campaign.name} again and again on a simulated network, ` +
        'disk and clock, under different schedules of faults, and checked each run.'),
    ...warnings.filter(Boolean).map((warning) => element('p.warning', String(warning))),
    element('div.figures', ...figures.map(([count, label]) => element('div', element('b', figure(count)), label))),
  ];
}

/**
 * What triage has learnt about a finding.
 * @param {Group} group
 */
function causeParts({state, evidence, needs, settings, stack, file_systems: systems}) {
  const lead = state === 'fixed' ? 'It no longer fails.' : state === 'unjudged' ? 'It cannot be judged.' : '';
  return [
    evidence ? element(state === 'unjudged' ? 'p.warning' : 'p', `Judged again: ${lead} ${evidence}`) : '',
    needs ? element('p', `Needs: ${needs.join(', ') || 'no fault'}${stack ? `. It ends in ${stack}` : ''}.`) : '',
    settings && settings.length ? element('p', `Settings: ${settings.join(' ')}`) : '',
    systems ? element('p', `File systems: ${systems.summary}`) : '',
  ];
}

/**
 * @param {HTMLElement} heading
 * @param {Group} group
 * @param {Kept} kept
 * @param {number} revision Of the simulation now.
 */
function card(heading, group, kept, revision) {
  const aged = `It was kept at simulation revision ${group.revision}, and may run differently at ${revision}.`;
  return element('div.card', heading,
      element('p.quiet', element('code', group.signature ? `${group.signature} ` : ''),
          `in ${counted(group.runs, 'run')}, first in run ${figure(group.first_run)}, which said:`),
      quotation(group.message),
      ...causeParts(group),
      group.revision === revision ? '' : element('p.warning', aged),
      Object.assign(element('details', element('summary', 'A schedule for it, and how to look closer'),
          ...scheduleParts(kept.steps),
          quotation(`faultline run ${kept.operands}\nfaultline report ${kept.operands} -o run.html`)),
      {open: Boolean(group.shrunk)}));
}

/**
 * @param {Status} status
 * @param {Campaign} campaign
 */
function groupsPart(status, campaign) {
  const findings = status.findings.map((group, i) => card(
      element('h3', element('span.badge', String(i + 1)), headline(group.signature || ''),
          group.state === 'failing' ? '' : ` (${group.state})`),
      group, campaign.findings[i], campaign.revision));
  const doubts = status.inconclusive_reasons.map((group, i) =>
    card(element('h3', group.reason || ''), group, campaign.doubts[i], campaign.revision));
  return [
    element('h2', 'Findings'),
    element('p.quiet', findings.length ? 'Runs that failed in the same way share a signature, ' +
        'which is listed once for each cause that was told apart.' : 'None.'),
    ...findings,
    ...(doubts.length ? [element('h2', 'Runs that could not be judged'), ...doubts] : []),
  ];
}

/** @param {Campaign} campaign */
function faultsPart({faults, unrecorded}) {
  const kinds = Object.entries(faults).sort(([, a], [, b]) => b.applied - a.applied);
  const headings = ['Fault', 'Runs that tried it', 'It took effect in', 'With a finding', ''];
  const table = element('table.faults', element('tr', ...headings.map((heading) => element('th', heading))));
  for (const [kind, {tried, applied, findings}] of kinds) {
    const share = element('div.share');
    share.style.width = `${100 * applied / Math.max(1, kinds[0][1].applied)}%`;
    table.append(element('tr', element('td', kind),
        ...[tried, applied, findings].map((count) => element('td', figure(count))), element('td', share)));
  }
  return [
    element('h2', 'Faults tried'),
    element('p.quiet', 'A fault has no effect if the run ends first, if it cannot apply at its moment, ' +
        'or if it is more than the system claims to survive. A run can have several kinds.'),
    kinds.length ? table : element('p', 'None is recorded.'),
    unrecorded ? element('p.warning', `The faults of ${counted(unrecorded, 'run')} were not recorded.`) : '',
  ];
}

/** @param {Status} status */
function assertionsPart({assertions_reached: reached, assertions_unreached: unreached}) {
  const column = (/** @type {string} */ heading, /** @type {string[]} */ names) => element('div.card',
      element('h3', `${heading}: ${names.length}`), element('ul', ...names.map((name) => element('li', name))));
  if (!reached.length && !unreached.length) {
    return [element('h2', 'Assertions'), element('p', 'No run met an assertion or an invariant.')];
  }
  return [
    element('h2', 'Assertions'),
    element('p.quiet', 'The assertions in the nodes\' code, and the target\'s invariants. ' +
        'One that no run reached has not been tested.'),
    element('div.columns', column('Never reached', unreached), column('Reached', reached)),
  ];
}

function openCampaign() {
  /** @type {Status} */
  const status = readData('status');
  /** @type {Campaign} */
  const campaign = readData('campaign');
  byId('account').append(...summaryPart(status, campaign), ...groupsPart(status, campaign));
  byId('account').append(...lastNewPart(status));
  addCurves(status);
  byId('account').append(...codePart(status), ...assertionsPart(status), ...faultsPart(campaign),
      ...titledList('Findings that the target suppresses', status.suppressed),
      ...titledList('Exceptions that nodes caught and logged', status.caught),
      ...unexpectedRepliesPart(status.unexpected_replies),
      ...titledList('System calls that are not simulated, and failed', status.unmodelled));
}

openCampaign();
