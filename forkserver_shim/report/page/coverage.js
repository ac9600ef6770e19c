// The parts of a campaign's page that tell whether to go on.

/**
 * @typedef {{name: string, module: string, address: string, blocks: number, blocks_reached: number,
 *            sign: ?string, sign_from: ?string, origin: ?string, distance: ?number}} Surveyed
 * @typedef {{count: number, functions: Surveyed[]}} FunctionList
 * @typedef {{name: string, functions: number, functions_reached: number, functions_named: number,
 *            blocks: number, blocks_reached: number}} Module
 * @typedef {{modules: Module[], unreached: FunctionList, partly_reached: FunctionList, error: ?string}} Code
 */

const FUNCTIONS_UNFOLDED = 10;

/** @param {number} seconds */
function span(seconds) {
  const minutes = Math.floor(seconds / 60);
  if (minutes >= 60) return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return minutes ? `${minutes} min ${seconds % 60} s` : `${seconds} s`;
}

/** @param {Status} status */
function lastNewPart({last_new: kinds, runs, seconds}) {
  const tiles = Object.entries(kinds).flatMap(([kind, last]) => last ? [element('div',
      `Last new ${kind.replace('_', ' ')}`, element('b', `${counted(last.runs_ago, 'run')} ago`),
      `${span(last.seconds_ago)} ago, in run ${figure(last.run)}`)] : []);
  if (!tiles.length) return [];
  return [
    element('h2', 'When something was last new'),
    element('p.quiet', `The campaign has made ${counted(runs, 'run')} in ${span(seconds)} of fuzzing. ` +
        'Times count back from its last run.'),
    element('div.figures.news', ...tiles),
  ];
}

/**
 * @param {HTMLElement} canvas
 * @param {number[][]} points Each a position along the axis, and the count by then.
 * @param {string} unit
 * @param {number[]} firsts For each finding, the index of the point at which it came.
 */
function paintCurve(canvas, points, unit, firsts) {
  const pen = penFor(canvas);
  const [left, top, right, bottom] = [52, 14, canvas.clientWidth - 20, canvas.clientHeight - 40];
  const [far, high] = points[points.length - 1].map((value) => Math.max(value, 1));
  const x = (/** @type {number} */ value) => left + value / far * (right - left);
  const y = (/** @type {number} */ value) => bottom - value / high * (bottom - top);
  pen.textAlign = 'right';
  for (let count = 0; count <= high; count += roundStep(high / 5)) {
    pen.fillStyle = colour('rule');
    pen.fillRect(left, Math.round(y(count)), right - left, 1);
    pen.fillStyle = colour('quiet');
    pen.fillText(figure(count), left - 10, y(count));
  }
  pen.textAlign = 'center';
  for (let at = 0; at <= far; at += roundStep(far / 6)) pen.fillText(figure(at), x(at), bottom + 14);
  pen.fillText(unit, (left + right) / 2, bottom + 31);
  pen.strokeStyle = colour('accent');
  pen.lineWidth = 2;
  pen.beginPath();
  pen.moveTo(x(0), y(0));
  for (const [at, count] of points) pen.lineTo(x(at), y(count));
  pen.stroke();
  firsts.forEach((index, i) => paintBadge(pen, i + 1, x(points[index][0]), y(points[index][1])));
}

/**
 * Appends the part itself, because a canvas has no size before that.
 * @param {Status} status
 * @param {'states'|'blocks'} key
 * @param {string} heading
 * @param {string} meaning
 */
function addCurve({curve, findings, seconds}, key, heading, meaning) {
  const [unit, length] = seconds > 18000 ? ['hours', 3600] : seconds > 300 ? ['minutes', 60] : ['seconds', 1];
  const firsts = findings.map(({first_run: first}) =>
    Math.min(curve.filter(({runs}) => runs < first).length, curve.length - 1));
  const [byTime, byRuns] = [element(`canvas.chart.${key}`), element(`canvas.chart.${key}`)];
  byId('account').append(element('h2', heading),
      element('p.quiet', meaning, firsts.length ? ' The numbers mark where each finding first came.' : ''),
      element('div.columns', element('div', byTime), element('div', byRuns)));
  const paint = () => {
    paintCurve(byTime, curve.map((point) => [point.seconds / length, point[key]]), `${unit} of fuzzing`, firsts);
    paintCurve(byRuns, curve.map((point) => [point.runs, point[key]]), 'runs', firsts);
  };
  paint();
  addEventListener('resize', paint);
}

/** @param {Status} status */
function addCurves(status) {
  if (!status.curve.length) return;
  if (status.blocks) {
    addCurve(status, 'blocks', 'Blocks over time', 'A block is a piece of the nodes\' code, such as one branch ' +
        'of a condition. The curve counts those that runs reached after the boot.');
  }
  addCurve(status, 'states', 'States over time', 'A state is a distinct pattern of events in the cluster. ' +
      'While the curve rises, the search still meets new behaviour.');
}

/**
 * @param {string} name Of its class.
 * @param {string[]} headings
 * @param {(Node|string)[][]} rows
 */
function tableOf(name, headings, rows) {
  return element(`table.${name}`, element('tr', ...headings.map((heading) => element('th', heading))),
      ...rows.map((cells) => element('tr', ...cells.map((cell) => element('td', cell)))));
}

/** @param {Module} module */
function moduleCells(module) {
  const share = element('div.share');
  share.style.width = `${100 * module.blocks_reached / module.blocks}%`;
  const unnamed = module.functions - module.functions_named;
  return [
    module.name + (unnamed ? ` (${counted(unnamed, 'function')} without a name)` : ''),
    `${figure(module.functions_reached)} of ${figure(module.functions)}`,
    `${figure(module.blocks_reached)} of ${figure(module.blocks)}`, element('div.whole', share),
  ];
}

/** @param {Surveyed} surveyed */
function functionCells({name, module, address, blocks, blocks_reached: reached, sign, sign_from: from, ...chain}) {
  return [
    Object.assign(element('code', name), {title: `${address} in ${module}`}),
    (reached ? `${figure(blocks - reached)} of ` : '') + figure(blocks),
    sign === 'name' ? 'Its name' : sign ? `${sign === 'callee' ? 'Calls' : 'Called by'} ${from}` : '',
    ...(reached ? [] : [chain.distance ? `${counted(chain.distance, 'call')} from ${chain.origin}` : '']),
  ];
}

/**
 * @param {string} heading
 * @param {string} meaning
 * @param {FunctionList} list
 * @param {string[]} moreColumns
 */
function functionsPart(heading, meaning, {count, functions}, ...moreColumns) {
  const table = (/** @type {Surveyed[]} */ some) => tableOf('functions',
      ['Function', 'Blocks left', 'Sign of recovery', ...moreColumns], some.map(functionCells));
  const folded = functions.slice(FUNCTIONS_UNFOLDED);
  return [
    element('h2', `${heading}: ${figure(count)}`),
    ...(count ? [element('p.quiet', meaning), table(functions.slice(0, FUNCTIONS_UNFOLDED))] : []),
    folded.length ? element('details', element('summary', `The next ${figure(folded.length)}`), table(folded)) : '',
    count > functions.length ? element('p.quiet', '`faultline status --unreached` lists them all.') : '',
  ];
}

/** @param {Status} status */
function codePart({code}) {
  const heading = element('h2', 'Code reached');
  if (!code) {
    return [heading, element('p', 'None was recorded. That takes the guide `code`, and nodes that run compiled code.')];
  }
  if (code.error) return [heading, element('p.warning', code.error)];
  return [
    heading, element('p.quiet', 'These counts include the boot.'),
    tableOf('modules', ['Program or library', 'Functions', 'Blocks', ''], code.modules.map(moduleCells)),
    ...functionsPart('Functions never reached', 'First come those to which calls lead from code that ran, and ' +
        'among them those with a sign of recovery. A sign is only a guess from names. A function is also here ' +
        'if the compiler has put a copy of it wherever it ran.', code.unreached, 'Nearest code that ran'),
    ...functionsPart('Functions reached in part', 'First come those with a sign of recovery.', code.partly_reached),
  ];
}
