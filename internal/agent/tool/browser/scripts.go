package browser

// These functions run beside a page, out of its reach. A text that one returns is the reason why it did nothing.
const (
	// clickPoint finds a spot where a click reaches the element. Pages often hide a checkbox behind its label.
	clickPoint = `async el => {
		if (el.matches(':disabled')) return 'that element is disabled'
		if (el.matches('select:not([multiple]), select option')) return 'this is a list; use kind "select" with values'
		let problem = 'that element is not visible'
		for (const block of ['nearest', 'center']) for (const target of [el, ...el.labels ?? []]) {
			const before = target.getBoundingClientRect().y
			target.scrollIntoView({block, inline: 'nearest', behavior: 'instant'})
			if (self !== top || before !== target.getBoundingClientRect().y)
				await new Promise(done => { requestAnimationFrame(() => requestAnimationFrame(done)); setTimeout(done, 100) })
			for (const r of target.getClientRects()) {
				if (!r.width || !r.height) continue
				const x = (Math.max(r.left, 0) + Math.min(r.right, innerWidth)) / 2, y = (Math.max(r.top, 0) + Math.min(r.bottom, innerHeight)) / 2
				const hit = target.getRootNode().elementFromPoint(x, y)
				for (let at = hit; at; at = at.assignedSlot ?? at.parentNode ?? at.host) if (at === target) return {x, y}
				if (hit) problem = 'something else covers that element; close that first'
			}
		}
		return problem
	}`

	wholeBox = `el => {
		el.scrollIntoView({block: 'nearest', behavior: 'instant'})
		const {x, y, width, height} = el.getBoundingClientRect()
		return width && height ? {x, y, width, height} : 'that element is not visible'
	}`

	frameCorner = `el => {
		const r = el.getBoundingClientRect(), style = getComputedStyle(el)
		return {x: r.x + el.clientLeft + parseFloat(style.paddingLeft), y: r.y + el.clientTop + parseFloat(style.paddingTop)}
	}`

	fieldKind = `el => el.matches('select') ? 'list'
		: el.matches('input[type=checkbox], input[type=radio], [role=checkbox], [role=radio], [role=switch]') ? (el.checked ?? el.ariaChecked === 'true') ? 'on' : 'off'
		: el.matches('input') && /^(date|time|datetime-local|month|week|color|range)$/.test(el.type) ? 'picker' : 'text'`

	selectText = `el => {
		if (!el.matches(':read-write')) return 'that element takes no text'
		el.focus()
		if (el.select) el.select()
		else getSelection().selectAllChildren(el)
		if (!el.getRootNode().activeElement?.contains(el)) return 'that field cannot be focused; it may be hidden'
	}`

	insertText = `(el, text) => {
		if (!el.getRootNode().activeElement?.contains(el) || !document.execCommand('insertText', false, text)) return 'that field did not take the text; try again with slowly set'
	}`

	focus = `el => { el.focus() }`

	isFocused = `el => el.getRootNode().activeElement === el`

	// keepsKeys is false if the element's document passes keys on to a frame.
	keepsKeys = `el => {
		let active = el.ownerDocument.activeElement
		while (active?.shadowRoot?.activeElement) active = active.shadowRoot.activeElement
		return !active?.matches('iframe, frame, object, embed')
	}`

	scrollTo = `el => { el.scrollIntoView({block: 'center', behavior: 'instant'}) }`

	setPicker = `(el, value) => {
		if (el.disabled || el.readOnly) return 'that field cannot be changed'
		const before = el.value
		el.value = value
		if (el.value.toLowerCase() !== value.toLowerCase()) {
			el.value = before
			return 'that field does not take this value; dates are like 2030-12-31, and times like 23:59'
		}
		for (const name of ['input', 'change']) el.dispatchEvent(new Event(name, {bubbles: true}))
	}`

	choose = `(el, values) => {
		if (!el.matches('select')) return 'that is not a plain list; click it, and then its option'
		const options = [...el.options].filter(o => !o.matches(':disabled'))
		const chosen = values.map(v => options.find(o => o.value === v) ?? options.find(o => o.label.trim().toLowerCase() === v.trim().toLowerCase()))
		if (el.disabled || chosen.includes(undefined)) return 'the list has no such option to choose; a snapshot shows them'
		if (chosen.length > 1 && !el.multiple) return 'the list takes one value'
		for (const o of el.options) o.selected = chosen.includes(o)
		for (const name of ['input', 'change']) el.dispatchEvent(new Event(name, {bubbles: true}))
	}`

	innerText = `(el, [from, to]) => (el.innerText ?? el.textContent).slice(from, to).toWellFormed()`

	// storageIsEmpty is false where the page's storage cannot be looked at.
	storageIsEmpty = `(async () => localStorage.length + sessionStorage.length + (await indexedDB.databases()).length === 0)().catch(() => false)`

	// conditionsHold is the test of a wait.
	conditionsHold = `want => {
		const text = want.text || want.gone ? document.body?.innerText ?? '' : ''
		let rest = location.href
		return (!want.text || text.includes(want.text)) && (!want.gone || !text.includes(want.gone)) &&
			(!want.selector || [...document.querySelectorAll(want.selector)].some(el => el.checkVisibility())) &&
			want.url.split('*').every(part => { const at = rest.indexOf(part); rest = rest.slice(at + part.length); return at >= 0 }) &&
			(!want.state || document.readyState === 'complete' || want.state === 'domcontentloaded' && document.readyState !== 'loading')
	}`
)
