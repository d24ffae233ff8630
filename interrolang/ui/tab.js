// Gives the key by which the server finds this tab's conversation again after a reload.
() => (sessionStorage.interrolang ??= crypto.getRandomValues(new Uint32Array(4)).join("-"))
