ETCD_PROGRAMS := $(BUILD)/bin/etcd-member $(BUILD)/bin/etcd-txn
all: $(ETCD_PROGRAMS)

$(ETCD_PROGRAMS): $(BUILD)/bin/etcd-%: $(call client_objects,targets/etcd/%.c) $(CLIENT_LIBRARY)
	$(LINK_CLIENT)
